! Tropic for Fortran 2018. Compile this file with your own sources, and link the C library.
!
! A call on Fortran arrays counts from 1: witnesses, predecessors, vertices and paths, with 0 for
! none. Arrays may be any section of real(c_float), real(c_double), integer(c_int16_t),
! integer(c_int32_t), integer(c_int64_t) or logical(c_bool), in host memory.
!
! The module also has every function, struct and constant of the C headers, under its C name. Those
! calls count from 0, and so do the numbers in error messages. A new variable of a struct's type is
! as its _INIT macro leaves it. The headers give the rules of ownership, threads and errors.
!
! No view or options argument has intent(in), here or in tropic_mpi: gfortran would conclude that
! the memory which it points to is not written either. No procedure here calls the graph or cuda
! component, so only a program that uses one has to link it.
module tropic
    use, intrinsic :: iso_c_binding
    implicit none

    ! ---- <tropic/tropic.h> ----

    enum, bind(c)
        enumerator :: TROPIC_OK = 0, TROPIC_INVALID_ARGUMENT = 1, TROPIC_UNSUPPORTED = 2
        enumerator :: TROPIC_OUT_OF_MEMORY = 3, TROPIC_IMPROVING_CYCLE = 4, TROPIC_OVERFLOW = 5
        enumerator :: TROPIC_STOPPED = 6, TROPIC_BAD_FILE = 7, TROPIC_IO_ERROR = 8
        enumerator :: TROPIC_NO_DRIVER = 9, TROPIC_DRIVER_TOO_OLD = 10, TROPIC_NO_DEVICE = 11
        enumerator :: TROPIC_NO_KERNEL = 12, TROPIC_CUDA_ERROR = 13, TROPIC_MPI_ERROR = 14
        enumerator :: TROPIC_DEADLOCK = 15
        enumerator :: TROPIC_MIN_PLUS = 0, TROPIC_MAX_PLUS = 1, TROPIC_MAX_TIMES = 2
        enumerator :: TROPIC_MIN_TIMES = 3, TROPIC_MAX_MIN = 4, TROPIC_MIN_MAX = 5
        enumerator :: TROPIC_OR_AND = 6
        enumerator :: TROPIC_F32 = 0, TROPIC_F64 = 1, TROPIC_I16 = 2, TROPIC_I32 = 3, TROPIC_I64 = 4
        enumerator :: TROPIC_BOOL = 5, TROPIC_U32 = 6, TROPIC_U64 = 7
        enumerator :: TROPIC_HOST = 0, TROPIC_DEVICE = 1
        enumerator :: TROPIC_OVERWRITE = 0, TROPIC_ACCUMULATE = 1
        enumerator :: TROPIC_PRUNE_AUTO = 0, TROPIC_PRUNE_OFF = 1, TROPIC_PRUNE_FORCE = 2
        enumerator :: TROPIC_LEFT = 141, TROPIC_RIGHT = 142
        enumerator :: TROPIC_ROW_MAJOR = 101, TROPIC_COL_MAJOR = 102
        enumerator :: TROPIC_NO_TRANS = 111, TROPIC_TRANS = 112
        enumerator :: TROPIC_PHASE_PIVOTS = 0, TROPIC_PHASE_SOURCES = 1, TROPIC_PHASE_SETUP = 2
        enumerator :: TROPIC_METHOD_AUTO = 0, TROPIC_METHOD_DENSE = 1, TROPIC_METHOD_ELIMINATION = 2
        enumerator :: TROPIC_METHOD_TREE = 3, TROPIC_METHOD_DIJKSTRA = 4
        enumerator :: TROPIC_VERSION_MAJOR = 1, TROPIC_VERSION_MINOR = 1, TROPIC_VERSION_PATCH = 0
    end enum

    type, bind(c) :: tropic_matrix
        type(c_ptr) :: data = c_null_ptr
        integer(c_int) :: type = TROPIC_F32, memory = TROPIC_HOST
        integer(c_int64_t) :: rows = 0, cols = 0, batch = 1, row_stride = 0, col_stride = 0
        integer(c_int64_t) :: batch_stride = 0
    end type

    type, bind(c) :: tropic_gemm_options
        integer(c_size_t) :: size = 64
        type(c_ptr) :: witness = c_null_ptr
        integer(c_int64_t) :: witness_offset = 0
        integer(c_int) :: merge_witness = 0
        type(c_ptr) :: a_counts = c_null_ptr, b_counts = c_null_ptr, c_counts = c_null_ptr
        integer(c_int) :: prune = TROPIC_PRUNE_AUTO
    end type

    type, bind(c) :: tropic_sparse_matrix
        type(c_ptr) :: offsets = c_null_ptr, indices = c_null_ptr, values = c_null_ptr
        integer(c_int) :: type = TROPIC_F32, index_type = TROPIC_I32, memory = TROPIC_HOST
        integer(c_int) :: by_columns = 0
        integer(c_int64_t) :: rows = 0, cols = 0, count = 0
    end type

    type, bind(c) :: tropic_edges
        integer(c_int64_t) :: vertices = 0, count = 0
        type(c_ptr) :: from = c_null_ptr, to = c_null_ptr, weights = c_null_ptr
        integer(c_int) :: type = TROPIC_F32
    end type

    type, bind(c) :: tropic_closure_options
        integer(c_size_t) :: size = 184
        integer(c_int64_t) :: block = 0
        type(c_funptr) :: progress = c_null_funptr
        type(c_ptr) :: user_data = c_null_ptr
        integer(c_int64_t) :: first_pivot = 0
        type(c_ptr) :: cycle_vertex = c_null_ptr
        integer(c_int) :: method = TROPIC_METHOD_AUTO
        type(c_ptr) :: order = c_null_ptr
        integer(c_int64_t) :: order_count = 0
        type(c_ptr) :: sources = c_null_ptr
        integer(c_int64_t) :: first_source = 0
        type(c_ptr) :: predecessors = c_null_ptr, weights = c_null_ptr, targets = c_null_ptr
        type(c_ptr) :: no_through = c_null_ptr
        integer(c_int64_t) :: no_through_count = 0
        type(c_ptr) :: cutoff = c_null_ptr
        integer(c_int64_t) :: nearest_of = 0
        type(c_ptr) :: origins = c_null_ptr, per_source = c_null_ptr, along = c_null_ptr
        type(c_ptr) :: sums = c_null_ptr, method_used = c_null_ptr
    end type

    type, bind(c) :: tropic_solver_info
        integer(c_size_t) :: size = 72
        type(c_ptr) :: order = c_null_ptr
        integer(c_int64_t) :: order_count = 0
        type(c_ptr) :: core = c_null_ptr
        integer(c_int64_t) :: core_count = 0, row_updates = 0, row_block = 0, table_bytes = 0
        integer(c_int64_t) :: row_workspace_bytes = 0
    end type

    type, bind(c) :: tropic_cycle_options
        integer(c_size_t) :: size = 56
        type(c_ptr) :: tokens = c_null_ptr, cycle = c_null_ptr, eigenvector = c_null_ptr
        type(c_ptr) :: cycle_times = c_null_ptr
        type(c_funptr) :: stop = c_null_funptr
        type(c_ptr) :: user_data = c_null_ptr
    end type

    type, bind(c) :: tropic_cycle_report
        integer(c_size_t) :: size = 56
        real(c_double) :: value = 0
        integer(c_int64_t) :: numerator = 0, denominator = 0, length = 0, iterations = 0
        integer(c_int64_t) :: deadlock_vertex = -1
    end type

    interface
        type(c_ptr) function tropic_status_name(status) bind(c)
            import
            integer(c_int), value :: status
        end function

        type(c_ptr) function tropic_version() bind(c)
            import
        end function

        type(c_ptr) function tropic_isa() bind(c)
            import
        end function

        type(c_ptr) function tropic_semiring_name(semiring) bind(c)
            import
            integer(c_int), value :: semiring
        end function

        type(c_ptr) function tropic_type_name(type) bind(c)
            import
            integer(c_int), value :: type
        end function

        integer(c_int) function tropic_semiring_from_name(name, semiring) bind(c)
            import
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int) :: semiring
        end function

        integer(c_int) function tropic_type_from_name(name, type) bind(c)
            import
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int) :: type
        end function

        integer(c_size_t) function tropic_type_size(type) bind(c)
            import
            integer(c_int), value :: type
        end function

        integer(c_int) function tropic_semiring_zero(semiring, type, element) bind(c)
            import
            integer(c_int), value :: semiring, type
            type(c_ptr), value :: element
        end function

        integer(c_int) function tropic_semiring_one(semiring, type, element) bind(c)
            import
            integer(c_int), value :: semiring, type
            type(c_ptr), value :: element
        end function

        type(tropic_matrix) function tropic_view(data, type, memory, rows, cols) bind(c)
            import
            type(c_ptr), value :: data
            integer(c_int), value :: type, memory
            integer(c_int64_t), value :: rows, cols
        end function

        type(tropic_matrix) function tropic_view_transposed(view) bind(c)
            import
            type(tropic_matrix), value :: view
        end function

        type(tropic_matrix) function tropic_view_block(view, row, col, rows, cols) bind(c)
            import
            type(tropic_matrix), value :: view
            integer(c_int64_t), value :: row, col, rows, cols
        end function

        type(tropic_matrix) function tropic_view_batched(view, batch, batch_stride) bind(c)
            import
            type(tropic_matrix), value :: view
            integer(c_int64_t), value :: batch, batch_stride
        end function

        integer(c_int) function tropic_context_create(threads, context) bind(c)
            import
            integer(c_int), value :: threads
            type(c_ptr) :: context
        end function

        subroutine tropic_context_destroy(context) bind(c)
            import
            type(c_ptr), value :: context
        end subroutine

        integer(c_int) function tropic_context_memory(context) bind(c)
            import
            type(c_ptr), value :: context
        end function

        integer(c_int) function tropic_context_threads(context) bind(c)
            import
            type(c_ptr), value :: context
        end function

        integer(c_int) function tropic_context_synchronize(context) bind(c)
            import
            type(c_ptr), value :: context
        end function

        integer(c_int) function tropic_allocate(context, memory, bytes, data) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: memory
            integer(c_size_t), value :: bytes
            type(c_ptr) :: data
        end function

        subroutine tropic_free(context, memory, data) bind(c)
            import
            type(c_ptr), value :: context, data
            integer(c_int), value :: memory
        end subroutine

        integer(c_int) function tropic_gemm(context, semiring, a, b, mode, c, options) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring, mode
            type(tropic_matrix) :: a, b, c
            type(tropic_gemm_options), optional :: options
        end function

        integer(c_int) function tropic_gemm_list(context, semiring, count, a, b, mode, c, &
                options) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring, mode
            integer(c_int64_t), value :: count
            type(tropic_matrix) :: a(*), b(*), c(*)
            type(tropic_gemm_options), optional :: options
        end function

        integer(c_int) function tropic_gemm_backward(context, semiring, a, b, witness, grad_c, &
                mode, grad_a, grad_b) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring, mode
            type(tropic_matrix) :: a, b, witness, grad_c
            type(tropic_matrix), optional :: grad_a, grad_b
        end function

        integer(c_int) function tropic_gemm_backward_list(context, semiring, count, a, b, witness, &
                grad_c, mode, grad_a, grad_b) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring, mode
            integer(c_int64_t), value :: count
            type(tropic_matrix) :: a(*), b(*), witness(*), grad_c(*)
            type(tropic_matrix), optional :: grad_a(*), grad_b(*)
        end function

        integer(c_int) function tropic_spmm(context, semiring, side, sparse, dense, mode, c, &
                options) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring, side, mode
            type(tropic_sparse_matrix) :: sparse
            type(tropic_matrix) :: dense, c
            type(tropic_gemm_options), optional :: options
        end function

        integer(c_int) function tropic_sgemm(context, semiring, layout, trans_a, trans_b, m, n, k, &
                a, lda, b, ldb, mode, c, ldc) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring, layout, trans_a, trans_b, mode
            integer(c_int64_t), value :: m, n, k, lda, ldb, ldc
            real(c_float), intent(in) :: a(*), b(*)
            real(c_float) :: c(*)
        end function

        integer(c_int) function tropic_dgemm(context, semiring, layout, trans_a, trans_b, m, n, k, &
                a, lda, b, ldb, mode, c, ldc) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring, layout, trans_a, trans_b, mode
            integer(c_int64_t), value :: m, n, k, lda, ldb, ldc
            real(c_double), intent(in) :: a(*), b(*)
            real(c_double) :: c(*)
        end function

        integer(c_int) function tropic_igemm(context, semiring, layout, trans_a, trans_b, m, n, k, &
                a, lda, b, ldb, mode, c, ldc) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring, layout, trans_a, trans_b, mode
            integer(c_int64_t), value :: m, n, k, lda, ldb, ldc
            integer(c_int32_t), intent(in) :: a(*), b(*)
            integer(c_int32_t) :: c(*)
        end function

        integer(c_int) function tropic_fill_zero(context, semiring, c) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring
            type(tropic_matrix) :: c
        end function

        integer(c_int) function tropic_fill_identity(context, semiring, c) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring
            type(tropic_matrix) :: c
        end function

        integer(c_int) function tropic_add(context, semiring, a, a_witness, c, c_witness) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring
            type(tropic_matrix) :: a, c
            type(tropic_matrix), optional :: a_witness, c_witness
        end function

        integer(c_int) function tropic_power(context, semiring, a, exponent, c) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring
            type(tropic_matrix) :: a, c
            integer(c_int64_t), value :: exponent
        end function

        integer(c_int) function tropic_copy(context, from, to) bind(c)
            import
            type(c_ptr), value :: context
            type(tropic_matrix) :: from, to
        end function

        type(c_ptr) function tropic_method_name(method) bind(c)
            import
            integer(c_int), value :: method
        end function

        integer(c_int) function tropic_closure(context, semiring, matrix, options) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring
            type(tropic_matrix) :: matrix
            type(tropic_closure_options), optional :: options
        end function

        integer(c_int) function tropic_sparse_closure(context, semiring, edges, distances, &
                options) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring
            type(tropic_edges) :: edges
            type(tropic_matrix) :: distances
            type(tropic_closure_options), optional :: options
        end function

        integer(c_int) function tropic_path(predecessors, source, target, vertices, capacity, &
                length) bind(c)
            import
            type(tropic_matrix) :: predecessors
            integer(c_int64_t), value :: source, target, capacity
            integer(c_int32_t) :: vertices(*)
            integer(c_int64_t) :: length
        end function

        integer(c_int) function tropic_solver_create(context, semiring, edges, options, &
                solver) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring
            type(tropic_edges) :: edges
            type(tropic_closure_options), optional :: options
            type(c_ptr) :: solver
        end function

        subroutine tropic_solver_destroy(solver) bind(c)
            import
            type(c_ptr), value :: solver
        end subroutine

        integer(c_int) function tropic_solver_table(solver, distances, options) bind(c)
            import
            type(c_ptr), value :: solver
            type(tropic_matrix) :: distances
            type(tropic_closure_options), optional :: options
        end function

        integer(c_int) function tropic_solver_reweight(solver, weights, options) bind(c)
            import
            type(c_ptr), value :: solver, weights
            type(tropic_closure_options), optional :: options
        end function

        integer(c_int) function tropic_solver_path(solver, source, target, distance, vertices, &
                capacity, length) bind(c)
            import
            type(c_ptr), value :: solver, distance
            integer(c_int64_t), value :: source, target, capacity
            integer(c_int32_t) :: vertices(*)
            integer(c_int64_t) :: length
        end function

        integer(c_int) function tropic_solver_describe(solver, info) bind(c)
            import
            type(c_ptr), value :: solver
            type(tropic_solver_info) :: info
        end function

        integer(c_int) function tropic_solver_close_core(solver, core, options) bind(c)
            import
            type(c_ptr), value :: solver
            type(tropic_matrix) :: core
            type(tropic_closure_options), optional :: options
        end function

        integer(c_int) function tropic_solver_rows(solver, core, distances, options) bind(c)
            import
            type(c_ptr), value :: solver
            type(tropic_matrix) :: core, distances
            type(tropic_closure_options), optional :: options
        end function

        integer(c_int) function tropic_cycle_mean(context, semiring, edges, options, report) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring
            type(tropic_edges) :: edges
            type(tropic_cycle_options), optional :: options
            type(tropic_cycle_report) :: report
        end function

        integer(c_int) function tropic_dense_cycle_mean(context, semiring, a, options, &
                report) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring
            type(tropic_matrix) :: a
            type(tropic_cycle_options), optional :: options
            type(tropic_cycle_report) :: report
        end function
        integer(c_int) function tropic_residuate(context, semiring, a, b, x) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring
            type(tropic_matrix) :: a, b, x
        end function

        integer(c_int) function tropic_sparse_residuate(context, semiring, a, b, x) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring
            type(tropic_sparse_matrix) :: a
            type(tropic_matrix) :: b, x
        end function
    end interface

    ! ---- <tropic/graph.h> ----

    enum, bind(c)
        enumerator :: TROPIC_FORMAT_AUTO = 0, TROPIC_FORMAT_MTX = 1, TROPIC_FORMAT_GR = 2
        enumerator :: TROPIC_FORMAT_EDGES = 3, TROPIC_FORMAT_NPY = 4, TROPIC_FORMAT_METIS = 5
        enumerator :: TROPIC_FORMAT_TNTP = 6, TROPIC_FORMAT_MATRIX = 7
        enumerator :: TROPIC_ZEROS_AUTO = 0, TROPIC_ZEROS_EDGE = 1, TROPIC_ZEROS_NONE = 2
        enumerator :: TROPIC_GRAPH_MAX_ROW_BYTES = 16777216, TROPIC_GRAPH_MAX_LINE_BYTES = 65536
        enumerator :: TROPIC_GRAPH_MAX_VERTICES = 2147483647, TROPIC_GRAPH_NAME_BYTES = 24
        enumerator :: TROPIC_GRAPH_MAX_REPEATS = 16777216, TROPIC_NPY_HEADER_BYTES = 128
    end enum

    type, bind(c) :: tropic_graph_options
        integer(c_size_t) :: size = 128
        integer(c_int) :: format = TROPIC_FORMAT_AUTO, semiring = TROPIC_MIN_PLUS, has_type = 0
        integer(c_int) :: type = TROPIC_F32, undirected = 0, unweighted = 0, has_skip_rows = 0
        integer(c_int64_t) :: skip_rows = 0
        integer(c_int) :: from_column = 0, to_column = 0, weight_column = 0, delimiter = 0
        integer(c_int) :: decimal_mark = 0
        type(c_ptr) :: from_name = c_null_ptr, to_name = c_null_ptr, weight_name = c_null_ptr
        integer(c_int) :: zeros = TROPIC_ZEROS_AUTO
        type(c_ptr) :: along = c_null_ptr
        integer(c_int64_t) :: along_count = 0
        integer(c_int) :: takes_zones = 0
    end type

    type, bind(c) :: tropic_graph_column
        integer(c_int) :: number = 0
        type(c_ptr) :: name = c_null_ptr
    end type

    type, bind(c) :: tropic_graph_info
        integer(c_size_t) :: size = 104
        integer(c_int) :: format = TROPIC_FORMAT_AUTO, directed = 0
        type(c_ptr) :: no_path = c_null_ptr
        type(tropic_graph_column) :: from, to, weight, direction, reverse
    end type

    type, bind(c) :: tropic_npy
        integer(c_int64_t) :: rows = 0, cols = 0, data_offset = 0
        integer(c_int) :: kind = 0, item_bytes = 0, big_endian = 0, fortran_order = 0
    end type

    interface
        integer(c_int) function tropic_format_from_name(name, format) bind(c)
            import
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int) :: format
        end function

        type(c_ptr) function tropic_format_name(format) bind(c)
            import
            integer(c_int), value :: format
        end function

        integer(c_int) function tropic_graph_read(path, options, graph) bind(c)
            import
            character(kind=c_char), intent(in) :: path(*)
            type(tropic_graph_options), optional :: options
            type(c_ptr) :: graph
        end function

        subroutine tropic_graph_destroy(graph) bind(c)
            import
            type(c_ptr), value :: graph
        end subroutine

        type(c_ptr) function tropic_graph_edges(graph) bind(c)
            import
            type(c_ptr), value :: graph
        end function

        type(c_ptr) function tropic_graph_along(graph) bind(c)
            import
            type(c_ptr), value :: graph
        end function

        type(c_ptr) function tropic_graph_zones(graph, count) bind(c)
            import
            type(c_ptr), value :: graph
            integer(c_int64_t) :: count
        end function

        integer(c_int64_t) function tropic_graph_pair_count(graph) bind(c)
            import
            type(c_ptr), value :: graph
        end function

        integer(c_int64_t) function tropic_graph_nan_count(graph) bind(c)
            import
            type(c_ptr), value :: graph
        end function

        type(c_ptr) function tropic_graph_warning(graph, index) bind(c)
            import
            type(c_ptr), value :: graph
            integer(c_int), value :: index
        end function

        type(c_ptr) function tropic_graph_vertex_name(graph, vertex, buffer) bind(c)
            import
            type(c_ptr), value :: graph
            integer(c_int64_t), value :: vertex
            character(kind=c_char) :: buffer(*)
        end function

        integer(c_int) function tropic_graph_find_vertex(graph, name, vertex) bind(c)
            import
            type(c_ptr), value :: graph
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int32_t) :: vertex
        end function

        integer(c_int) function tropic_graph_describe(graph, info) bind(c)
            import
            type(c_ptr), value :: graph
            type(tropic_graph_info) :: info
        end function

        integer(c_int) function tropic_graph_read_vertices(graph, n, path, vertices, count) bind(c)
            import
            type(c_ptr), value :: graph
            integer(c_int64_t), value :: n
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr) :: vertices
            integer(c_int64_t) :: count
        end function

        integer(c_int) function tropic_graph_parse_vertices(graph, n, row, vertices, count) bind(c)
            import
            type(c_ptr), value :: graph
            integer(c_int64_t), value :: n
            character(kind=c_char), intent(in) :: row(*)
            type(c_ptr) :: vertices
            integer(c_int64_t) :: count
        end function

        integer(c_int) function tropic_npy_is_file(path) bind(c)
            import
            character(kind=c_char), intent(in) :: path(*)
        end function

        integer(c_int) function tropic_npy_read_header(path, npy) bind(c)
            import
            character(kind=c_char), intent(in) :: path(*)
            type(tropic_npy) :: npy
        end function

        integer(c_int) function tropic_npy_format_header(type, rows, cols, header) bind(c)
            import
            integer(c_int), value :: type
            integer(c_int64_t), value :: rows, cols
            character(kind=c_char) :: header(*)
        end function

        integer(c_int) function tropic_npy_choose_type(npy, semiring, type) bind(c)
            import
            type(tropic_npy) :: npy
            integer(c_int), value :: semiring
            integer(c_int) :: type
        end function

        integer(c_int) function tropic_npy_convert(path, npy, first, count, stored, semiring, &
                type, elements, nan_count) bind(c)
            import
            character(kind=c_char), intent(in) :: path(*)
            type(tropic_npy) :: npy
            integer(c_int64_t), value :: first, count
            type(c_ptr), value :: stored, elements
            integer(c_int), value :: semiring, type
            integer(c_int64_t), optional :: nan_count
        end function

        integer(c_int) function tropic_npy_read_block(path, npy, row, col, semiring, block, &
                nan_count) bind(c)
            import
            character(kind=c_char), intent(in) :: path(*)
            type(tropic_npy) :: npy
            integer(c_int64_t), value :: row, col
            integer(c_int), value :: semiring
            type(tropic_matrix) :: block
            integer(c_int64_t), optional :: nan_count
        end function
    end interface

    ! ---- <tropic/cuda.h> ----

    enum, bind(c)
        enumerator :: TROPIC_CUDA_CURRENT_DEVICE = -1
    end enum

    type, bind(c) :: tropic_cuda_device
        integer(c_size_t) :: size = 296
        character(kind=c_char) :: name(256) = c_null_char
        integer(c_int) :: major = 0, minor = 0, multiprocessors = 0
        integer(c_size_t) :: total_bytes = 0, free_bytes = 0
    end type

    type, bind(c) :: tropic_cuda_options
        integer(c_size_t) :: size = 32
        integer(c_int) :: device = TROPIC_CUDA_CURRENT_DEVICE, threads = 0
        type(c_ptr) :: stream = c_null_ptr
        integer(c_size_t) :: memory_limit = 0
    end type

    interface
        integer(c_int) function tropic_cuda_device_count(count) bind(c)
            import
            integer(c_int) :: count
        end function

        integer(c_int) function tropic_cuda_describe_device(device, description) bind(c)
            import
            integer(c_int), value :: device
            type(tropic_cuda_device) :: description
        end function

        integer(c_int) function tropic_cuda_context_create(options, context) bind(c)
            import
            type(tropic_cuda_options), optional :: options
            type(c_ptr) :: context
        end function

        integer(c_int) function tropic_cuda_set_stream(context, stream) bind(c)
            import
            type(c_ptr), value :: context, stream
        end function

        integer(c_int) function tropic_cuda_workspace_size(context, type, m, n, k, batch, &
                bytes) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: type
            integer(c_int64_t), value :: m, n, k, batch
            integer(c_size_t) :: bytes
        end function

        integer(c_int) function tropic_cuda_set_workspace(context, workspace, bytes) bind(c)
            import
            type(c_ptr), value :: context, workspace
            integer(c_size_t), value :: bytes
        end function
    end interface

    ! ---- Calls on Fortran arrays ----

    ! Stands for an element type that Tropic lacks, so that the C call refuses the view.
    integer(c_int), parameter :: NO_TYPE = -1

    ! Where the entries of a CSR matrix lie. It comes from tropic_csr(offsets, indices, cols).
    type :: tropic_pattern
        integer(c_int32_t), allocatable, private :: offsets(:), indices(:)
        integer, private :: cols = 0
    end type

    ! A graph and a call's arguments in C's terms. It is public only for the module tropic_mpi.
    type :: tropic_internal_sparse
        type(tropic_edges) :: edges
        type(tropic_matrix) :: distances
        type(tropic_closure_options) :: options
        type(tropic_cycle_options) :: cycle_options
        integer(c_int64_t) :: on_cycle = -1
        logical :: is_distributed = .false.
        integer(c_int32_t), allocatable, private :: from(:), to(:), zones(:), tokens(:), cycle(:)
        integer(c_int32_t), allocatable, private :: sources(:), targets(:)
        integer(c_int8_t), allocatable, private :: weights(:)
        real(c_double), allocatable, private :: along(:), eigenvector(:), cycle_times(:)
        real(c_double), private :: cutoff = 0
        type(tropic_matrix), private :: views(4)
    contains
        procedure :: set_graph, set_weights, ask_table, finish_table, ask_cycles, finish_cycles
    end type

    ! `handle` is the solver of the C calls.
    type :: tropic_solver
        type(c_ptr) :: handle = c_null_ptr
        type(tropic_internal_sparse), pointer :: internal => null()
    end type

    interface tropic_view
        procedure tropic_view, view_vector, view_matrix, view_batch
    end interface
    interface tropic_gemm
        procedure tropic_gemm, gemm_matrices, gemm_vector
    end interface
    interface tropic_spmm
        procedure tropic_spmm, spmm_matrix, spmm_vector
    end interface
    interface tropic_fill_zero
        procedure tropic_fill_zero, fill_zero_matrix
    end interface
    interface tropic_power
        procedure tropic_power, power_matrix
    end interface
    interface tropic_closure
        procedure tropic_closure, closure_matrix, closure_batch
    end interface
    interface tropic_sparse_closure
        procedure tropic_sparse_closure, sparse_closure_arrays
    end interface
    interface tropic_path
        procedure tropic_path, path_array
    end interface
    interface tropic_solver_create
        procedure tropic_solver_create, solver_create_arrays
    end interface
    interface tropic_solver_table
        procedure tropic_solver_table, solver_table_arrays
    end interface
    interface tropic_solver_reweight
        procedure tropic_solver_reweight, solver_reweight_array
    end interface
    interface tropic_solver_path
        procedure tropic_solver_path, solver_path_array
    end interface
    interface tropic_solver_destroy
        procedure tropic_solver_destroy, solver_destroy_object
    end interface
    interface tropic_cycle_mean
        procedure tropic_cycle_mean, cycle_mean_arrays
    end interface
    interface tropic_dense_cycle_mean
        procedure tropic_dense_cycle_mean, cycle_mean_matrix
    end interface
    interface tropic_residuate
        procedure tropic_residuate, residuate_matrix, residuate_vector
    end interface
    interface tropic_sparse_residuate
        procedure tropic_sparse_residuate, sparse_residuate_matrix, sparse_residuate_vector
    end interface

    private :: NO_TYPE, address_of, distance_between, context_or_null, mode_or_default, offer
    private :: refuse, same_size, check_solver, set_graph, set_weights, ask_table, finish_table
    private :: ask_cycles, finish_cycles, spmm_views, view_vector
    private :: view_matrix, view_batch, gemm_matrices, gemm_vector, spmm_matrix, spmm_vector
    private :: fill_zero_matrix, power_matrix, closure_matrix, closure_batch, sparse_closure_arrays
    private :: path_array, solver_create_arrays, solver_table_arrays, solver_reweight_array
    private :: solver_path_array, solver_destroy_object, cycle_mean_arrays, residuate_matrix
    private :: residuate_vector, sparse_residuate_matrix, sparse_residuate_vector
    private :: cycle_mean_matrix

contains

    ! A copy of the text that a C call returned. It is empty for NULL.
    function tropic_string(text) result(string)
        type(c_ptr), intent(in) :: text
        character(:), allocatable :: string
        character(kind=c_char), pointer :: letters(:)
        interface
            integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
                import
                type(c_ptr), value :: text
            end function
        end interface
        string = ""
        if (.not. c_associated(text)) return
        call c_f_pointer(text, letters, [c_strlen(text)])
        string = transfer(letters, repeat(" ", size(letters)))
    end function

    ! Why this thread's last failed call failed.
    function tropic_last_error() result(message)
        character(:), allocatable :: message
        interface
            type(c_ptr) function c_last_error() bind(c, name="tropic_last_error")
                import
            end function
        end interface
        message = tropic_string(c_last_error())
    end function

    ! These two keep an earlier failure.
    subroutine refuse(status, message)
        integer, intent(inout) :: status
        character(*), intent(in) :: message
        interface
            subroutine c_adopt_error(message) bind(c, name="tropic_adopt_error")
                import
                character(kind=c_char), intent(in) :: message(*)
            end subroutine
        end interface
        if (status /= TROPIC_OK) return
        call c_adopt_error("tropic: "//trim(message)//c_null_char)
        status = TROPIC_INVALID_ARGUMENT
    end subroutine

    subroutine same_size(status, name, count, other_name, other_count)
        integer, intent(inout) :: status
        character(*), intent(in) :: name, other_name
        integer, intent(in) :: count, other_count
        character(200) :: message
        if (count == other_count) return
        write (message, "(2a, i0, 3a, i0)") name, " has size ", count, ", but ", other_name, &
            " has ", other_count
        call refuse(status, message)
    end subroutine

    type(c_ptr) function address_of(element)
        type(*), target, intent(in) :: element
        address_of = c_loc(element)
    end function

    ! In elements of `bits` bits.
    integer(c_int64_t) function distance_between(first, second, bits)
        type(*), target, intent(in) :: first, second
        integer, intent(in) :: bits
        distance_between = (transfer(c_loc(second), 0_c_intptr_t) - &
                            transfer(c_loc(first), 0_c_intptr_t)) / (bits / 8)
    end function

    ! A view outlasts the call that makes it only if the array has the target attribute.
    type(tropic_matrix) function view_matrix(array) result(view)
        class(*), target, intent(in) :: array(:, :)
        view = tropic_matrix(type=NO_TYPE, rows=size(array, 1, c_int64_t), &
                             cols=size(array, 2, c_int64_t), row_stride=1, col_stride=1)
        select type (array)
        type is (real(c_float))
            view%type = TROPIC_F32
        type is (real(c_double))
            view%type = TROPIC_F64
        type is (integer(c_int16_t))
            view%type = TROPIC_I16
        type is (integer(c_int32_t))
            view%type = TROPIC_I32
        type is (integer(c_int64_t))
            view%type = TROPIC_I64
        type is (logical(c_bool))
            view%type = TROPIC_BOOL
        end select
        if (view%rows == 0 .or. view%cols == 0) return
        view%data = address_of(array(1, 1))
        if (view%rows > 1) &
            view%row_stride = distance_between(array(1, 1), array(2, 1), storage_size(array))
        if (view%cols > 1) &
            view%col_stride = distance_between(array(1, 1), array(1, 2), storage_size(array))
    end function

    ! As one column.
    type(tropic_matrix) function view_vector(array) result(view)
        class(*), target, intent(in) :: array(:)
        view = tropic_matrix(type=NO_TYPE, rows=size(array, 1, c_int64_t), cols=1, row_stride=1, &
                             col_stride=1)
        select type (array)
        type is (real(c_float))
            view%type = TROPIC_F32
        type is (real(c_double))
            view%type = TROPIC_F64
        type is (integer(c_int16_t))
            view%type = TROPIC_I16
        type is (integer(c_int32_t))
            view%type = TROPIC_I32
        type is (integer(c_int64_t))
            view%type = TROPIC_I64
        type is (logical(c_bool))
            view%type = TROPIC_BOOL
        end select
        if (view%rows > 0) view%data = address_of(array(1))
        if (view%rows > 1) &
            view%row_stride = distance_between(array(1), array(2), storage_size(array))
    end function

    ! The last index counts the matrices of the batch.
    type(tropic_matrix) function view_batch(array) result(view)
        class(*), target, intent(in) :: array(:, :, :)
        class(*), allocatable :: empty(:, :, :)
        if (size(array, 3) > 0) then
            view = view_matrix(array(:, :, 1))
        else
            allocate (empty(size(array, 1), size(array, 2), 1), mold=array)
            view = view_matrix(empty(:, :, 1))
            view%data = c_null_ptr
        end if
        view%batch = size(array, 3)
        if (view%batch > 1 .and. c_associated(view%data)) view%batch_stride = &
            distance_between(array(1, 1, 1), array(1, 1, 2), storage_size(array))
    end function

    type(c_ptr) function context_or_null(context)
        type(c_ptr), optional, intent(in) :: context
        context_or_null = c_null_ptr
        if (present(context)) context_or_null = context
    end function

    integer(c_int) function mode_or_default(mode)
        integer, optional, intent(in) :: mode
        mode_or_default = TROPIC_OVERWRITE
        if (present(mode)) mode_or_default = mode
    end function

    ! c = a b in the semiring. `witness` takes the first k that attains each result. c_counts turns
    ! counting on.
    integer function gemm_matrices(semiring, a, b, c, mode, witness, a_counts, b_counts, c_counts, &
                                   context) result(status)
        integer, intent(in) :: semiring
        class(*), target, intent(in) :: a(:, :), b(:, :)
        class(*), target, intent(inout) :: c(:, :)
        integer, optional, intent(in) :: mode
        integer(c_int32_t), optional, target, intent(inout) :: witness(:, :)
        real(c_double), optional, target, intent(in) :: a_counts(:, :), b_counts(:, :)
        real(c_double), optional, target, intent(inout) :: c_counts(:, :)
        type(c_ptr), optional, intent(in) :: context
        type(tropic_matrix), target :: views(4)
        type(tropic_gemm_options) :: options
        if (present(witness)) call offer(tropic_view(witness), views(1), options%witness)
        if (present(a_counts)) call offer(tropic_view(a_counts), views(2), options%a_counts)
        if (present(b_counts)) call offer(tropic_view(b_counts), views(3), options%b_counts)
        if (present(c_counts)) call offer(tropic_view(c_counts), views(4), options%c_counts)
        status = tropic_gemm(context_or_null(context), semiring, tropic_view(a), tropic_view(b), &
                             mode_or_default(mode), tropic_view(c), options)
        if (status == TROPIC_OK .and. present(witness)) witness = witness + 1
    end function

    ! Points a field of an options struct at a copy of the view.
    subroutine offer(view, copy, field)
        type(tropic_matrix) :: view
        type(tropic_matrix), target, intent(out) :: copy
        type(c_ptr), intent(out) :: field
        copy = view
        field = c_loc(copy)
    end subroutine

    ! y = a x in the semiring.
    integer function gemm_vector(semiring, a, x, y, mode, witness, context) result(status)
        integer, intent(in) :: semiring
        class(*), target, intent(in) :: a(:, :), x(:)
        class(*), target, intent(inout) :: y(:)
        integer, optional, intent(in) :: mode
        integer(c_int32_t), optional, target, intent(inout) :: witness(:)
        type(c_ptr), optional, intent(in) :: context
        type(tropic_matrix), target :: witness_view
        type(tropic_gemm_options) :: options
        if (present(witness)) call offer(tropic_view(witness), witness_view, options%witness)
        status = tropic_gemm(context_or_null(context), semiring, tropic_view(a), tropic_view(x), &
                             mode_or_default(mode), tropic_view(y), options)
        if (status == TROPIC_OK .and. present(witness)) witness = witness + 1
    end function

    ! Row i has the entries from offsets(i) to offsets(i + 1) - 1, in the columns `indices`.
    type(tropic_pattern) function tropic_csr(offsets, indices, cols) result(pattern)
        integer, intent(in) :: offsets(:), indices(:), cols
        ! The spare element gives an empty list an address.
        pattern = tropic_pattern([offsets - 1, 0], [indices - 1, 0], cols)
    end function

    ! The C struct of a pattern and its contiguous values. Both need the target attribute.
    integer function tropic_sparse_view(pattern, values, sparse) result(status)
        type(tropic_pattern), target, intent(in) :: pattern
        class(*), target, intent(in) :: values(:)
        type(tropic_sparse_matrix), intent(out) :: sparse
        type(tropic_matrix) :: entries
        status = TROPIC_OK
        if (.not. allocated(pattern%offsets)) call refuse(status, "pattern is not from tropic_csr")
        if (status /= TROPIC_OK) return
        entries = tropic_view(values)
        call same_size(status, "values", size(values), "indices", size(pattern%indices) - 1)
        if (entries%row_stride /= 1) call refuse(status, "values is not contiguous")
        sparse = tropic_sparse_matrix(c_loc(pattern%offsets), c_loc(pattern%indices), &
                                      entries%data, entries%type, rows=size(pattern%offsets) - 2, &
                                      cols=pattern%cols, count=size(values))
    end function

    integer function spmm_views(semiring, pattern, values, b, c, options, mode, context) &
        result(status)
        integer, intent(in) :: semiring
        type(tropic_pattern), target, intent(in) :: pattern
        class(*), target, intent(in) :: values(:)
        type(tropic_matrix) :: b, c
        type(tropic_gemm_options) :: options
        integer, optional, intent(in) :: mode
        type(c_ptr), optional, intent(in) :: context
        type(tropic_sparse_matrix) :: a
        status = tropic_sparse_view(pattern, values, a)
        if (status == TROPIC_OK) &
            status = tropic_spmm(context_or_null(context), semiring, TROPIC_LEFT, a, b, &
                                 mode_or_default(mode), c, options)
    end function

    ! c = a b for the sparse a of `pattern` and `values`.
    integer function spmm_matrix(semiring, pattern, values, b, c, mode, witness, context) &
        result(status)
        integer, intent(in) :: semiring
        type(tropic_pattern), intent(in) :: pattern
        class(*), target, intent(in) :: values(:), b(:, :)
        class(*), target, intent(inout) :: c(:, :)
        integer, optional, intent(in) :: mode
        integer(c_int32_t), optional, target, intent(inout) :: witness(:, :)
        type(c_ptr), optional, intent(in) :: context
        type(tropic_matrix), target :: witness_view
        type(tropic_gemm_options) :: options
        if (present(witness)) call offer(tropic_view(witness), witness_view, options%witness)
        status = spmm_views(semiring, pattern, values, tropic_view(b), tropic_view(c), options, &
                            mode, context)
        if (status == TROPIC_OK .and. present(witness)) witness = witness + 1
    end function

    ! y = a x for the sparse a of `pattern` and `values`.
    integer function spmm_vector(semiring, pattern, values, x, y, mode, witness, context) &
        result(status)
        integer, intent(in) :: semiring
        type(tropic_pattern), intent(in) :: pattern
        class(*), target, intent(in) :: values(:), x(:)
        class(*), target, intent(inout) :: y(:)
        integer, optional, intent(in) :: mode
        integer(c_int32_t), optional, target, intent(inout) :: witness(:)
        type(c_ptr), optional, intent(in) :: context
        type(tropic_matrix), target :: witness_view
        type(tropic_gemm_options) :: options
        if (present(witness)) call offer(tropic_view(witness), witness_view, options%witness)
        status = spmm_views(semiring, pattern, values, tropic_view(x), tropic_view(y), options, &
                            mode, context)
        if (status == TROPIC_OK .and. present(witness)) witness = witness + 1
    end function

    ! In max-plus, the greatest x with a x <= b.
    integer function residuate_matrix(semiring, a, b, x, context) result(status)
        integer, intent(in) :: semiring
        class(*), target, intent(in) :: a(:, :), b(:, :)
        class(*), target, intent(inout) :: x(:, :)
        type(c_ptr), optional, intent(in) :: context
        status = tropic_residuate(context_or_null(context), semiring, tropic_view(a), &
                                  tropic_view(b), tropic_view(x))
    end function

    integer function residuate_vector(semiring, a, b, x, context) result(status)
        integer, intent(in) :: semiring
        class(*), target, intent(in) :: a(:, :), b(:)
        class(*), target, intent(inout) :: x(:)
        type(c_ptr), optional, intent(in) :: context
        status = tropic_residuate(context_or_null(context), semiring, tropic_view(a), &
                                  tropic_view(b), tropic_view(x))
    end function

    integer function sparse_residuate_matrix(semiring, pattern, values, b, x, context) &
        result(status)
        integer, intent(in) :: semiring
        type(tropic_pattern), target, intent(in) :: pattern
        class(*), target, intent(in) :: values(:), b(:, :)
        class(*), target, intent(inout) :: x(:, :)
        type(c_ptr), optional, intent(in) :: context
        type(tropic_sparse_matrix) :: a
        status = tropic_sparse_view(pattern, values, a)
        if (status == TROPIC_OK) &
            status = tropic_sparse_residuate(context_or_null(context), semiring, a, &
                                             tropic_view(b), tropic_view(x))
    end function

    integer function sparse_residuate_vector(semiring, pattern, values, b, x, context) &
        result(status)
        integer, intent(in) :: semiring
        type(tropic_pattern), target, intent(in) :: pattern
        class(*), target, intent(in) :: values(:), b(:)
        class(*), target, intent(inout) :: x(:)
        type(c_ptr), optional, intent(in) :: context
        type(tropic_sparse_matrix) :: a
        status = tropic_sparse_view(pattern, values, a)
        if (status == TROPIC_OK) &
            status = tropic_sparse_residuate(context_or_null(context), semiring, a, &
                                             tropic_view(b), tropic_view(x))
    end function

    integer function fill_zero_matrix(semiring, c) result(status)
        integer, intent(in) :: semiring
        class(*), target, intent(inout) :: c(:, :)
        status = tropic_fill_zero(c_null_ptr, semiring, tropic_view(c))
    end function

    integer function power_matrix(semiring, a, exponent, c, context) result(status)
        integer, intent(in) :: semiring, exponent
        class(*), target, intent(in) :: a(:, :)
        class(*), target, intent(inout) :: c(:, :)
        type(c_ptr), optional, intent(in) :: context
        status = tropic_power(context_or_null(context), semiring, tropic_view(a), &
                              int(exponent, c_int64_t), tropic_view(c))
    end function

    ! Replaces weights by their closure; matrix(i, j) is the edge i -> j. Predecessors need
    ! `weights`, a second copy of the input. cycle_vertex is 0 unless a cycle improves for ever.
    integer function closure_matrix(semiring, matrix, predecessors, weights, cycle_vertex, &
                                    context) result(status)
        integer, intent(in) :: semiring
        class(*), target, intent(inout) :: matrix(:, :)
        integer(c_int32_t), optional, target, intent(inout) :: predecessors(:, :)
        class(*), optional, target, intent(in) :: weights(:, :)
        integer, optional, intent(out) :: cycle_vertex
        type(c_ptr), optional, intent(in) :: context
        type(tropic_matrix), target :: views(2)
        integer(c_int64_t), target :: on_cycle
        type(tropic_closure_options) :: options
        on_cycle = -1
        options%cycle_vertex = c_loc(on_cycle)
        if (present(predecessors)) &
            call offer(tropic_view(predecessors), views(1), options%predecessors)
        if (present(weights)) call offer(tropic_view(weights), views(2), options%weights)
        status = tropic_closure(context_or_null(context), semiring, tropic_view(matrix), options)
        if (status == TROPIC_OK .and. present(predecessors)) predecessors = predecessors + 1
        if (present(cycle_vertex)) cycle_vertex = int(on_cycle) + 1
    end function

    ! The same for each matrices(:, :, p). Predecessors need no weights.
    integer function closure_batch(semiring, matrices, predecessors, cycle_vertex, context) &
        result(status)
        integer, intent(in) :: semiring
        class(*), target, intent(inout) :: matrices(:, :, :)
        integer(c_int32_t), optional, target, intent(inout) :: predecessors(:, :, :)
        integer, optional, intent(out) :: cycle_vertex
        type(c_ptr), optional, intent(in) :: context
        class(*), allocatable, target :: weights(:, :, :)
        type(tropic_matrix), target :: views(2)
        integer(c_int64_t), target :: on_cycle
        type(tropic_closure_options) :: options
        on_cycle = -1
        options%cycle_vertex = c_loc(on_cycle)
        if (present(predecessors)) &
            call offer(tropic_view(predecessors), views(1), options%predecessors)
        status = TROPIC_OK
        if (present(predecessors) .and. size(matrices, 3) == 1) then ! C takes it for no batch
            allocate (weights, mold=matrices)
            call offer(tropic_view(weights), views(2), options%weights)
            status = tropic_copy(c_null_ptr, tropic_view(matrices), views(2))
        end if
        if (status == TROPIC_OK) status = &
            tropic_closure(context_or_null(context), semiring, tropic_view(matrices), options)
        if (status == TROPIC_OK .and. present(predecessors)) predecessors = predecessors + 1
        if (present(cycle_vertex)) cycle_vertex = int(on_cycle) + 1
    end function

    ! Rows of the closure of the edges from(e) -> to(e). `distances` has a column for each vertex,
    ! and a row for each of `sources`, which are 1, 2 and so on when absent.
    integer function sparse_closure_arrays(semiring, from, to, weights, distances, sources, &
                                           predecessors, cycle_vertex, context) result(status)
        integer, intent(in) :: semiring, from(:), to(:)
        class(*), intent(in) :: weights(:)
        class(*), target, intent(inout) :: distances(:, :)
        integer, optional, intent(in) :: sources(:)
        integer(c_int32_t), optional, target, intent(inout) :: predecessors(:, :)
        integer, optional, intent(out) :: cycle_vertex
        type(c_ptr), optional, intent(in) :: context
        type(tropic_internal_sparse), target :: graph
        status = graph%set_graph(size(distances, 2), from, to, weights)
        if (status == TROPIC_OK) &
            status = graph%ask_table(distances, sources, predecessors=predecessors)
        if (status == TROPIC_OK) &
            status = tropic_sparse_closure(context_or_null(context), semiring, graph%edges, &
                                           graph%distances, graph%options)
        call graph%finish_table(status, predecessors, cycle_vertex=cycle_vertex)
    end function

    ! The vertices from `source` to `target`, given the source's row of predecessors. The path is
    ! empty if there is none.
    integer function path_array(predecessors, source, target, path) result(status)
        integer(c_int32_t), intent(in) :: predecessors(:)
        integer, intent(in) :: source, target
        integer, allocatable, intent(out) :: path(:)
        integer(c_int32_t), allocatable, target :: row(:, :)
        integer(c_int32_t), allocatable :: vertices(:)
        integer(c_int64_t) :: length
        allocate (row(1, size(predecessors)), vertices(size(predecessors)))
        row(1, :) = predecessors - 1
        status = tropic_path(tropic_view(row), source - 1_c_int64_t, target - 1_c_int64_t, &
                             vertices, size(vertices, 1, c_int64_t), length)
        if (status /= TROPIC_OK) length = 0
        path = vertices(:length) + 1
    end function

    ! The solver keeps a copy of the edges. Paths may start or end at `no_through`, but not cross.
    integer function solver_create_arrays(semiring, vertices, from, to, weights, solver, &
                                          no_through, method, context) result(status)
        integer, intent(in) :: semiring, vertices, from(:), to(:)
        class(*), intent(in) :: weights(:)
        type(tropic_solver), intent(out) :: solver
        integer, optional, intent(in) :: no_through(:), method
        type(c_ptr), optional, intent(in) :: context
        allocate (solver%internal)
        status = solver%internal%set_graph(vertices, from, to, weights, no_through, method)
        if (status == TROPIC_OK) &
            status = tropic_solver_create(context_or_null(context), semiring, &
                                          solver%internal%edges, solver%internal%options, &
                                          solver%handle)
        if (status /= TROPIC_OK) deallocate (solver%internal)
    end function

    subroutine solver_destroy_object(solver)
        type(tropic_solver), intent(inout) :: solver
        call tropic_solver_destroy(solver%handle)
        if (associated(solver%internal)) deallocate (solver%internal)
        solver%handle = c_null_ptr
    end subroutine

    integer function check_solver(solver, has_edge_values) result(status)
        type(tropic_solver), intent(in) :: solver
        logical, intent(in) :: has_edge_values
        status = TROPIC_OK
        if (.not. associated(solver%internal)) then
            call refuse(status, "solver has not been created")
        else if (has_edge_values .and. solver%internal%is_distributed) then
            call refuse(status, "the solver's edges are distributed; use its call in tropic_mpi")
        end if
    end function

    ! A row for each source and a column for each target; by default all vertices. With `origins`
    ! there is one row, the best over the sources, and each column's nearest is sources(origins).
    ! sums(:, :, k) adds along(:, k) over the edges of each best path.
    integer function solver_table_arrays(solver, distances, sources, targets, predecessors, &
                                         cutoff, origins, per_source, along, sums, cycle_vertex) &
        result(status)
        type(tropic_solver), intent(in) :: solver
        class(*), optional, target, intent(inout) :: distances(:, :)
        integer, optional, intent(in) :: sources(:), targets(:)
        integer(c_int32_t), optional, target, intent(inout) :: predecessors(:, :), origins(:)
        real(c_double), optional, intent(in) :: cutoff, along(:, :)
        real(c_double), optional, target, intent(inout) :: per_source(:, :), sums(:, :, :)
        integer, optional, intent(out) :: cycle_vertex
        if (present(cycle_vertex)) cycle_vertex = 0
        status = check_solver(solver, present(along))
        if (status /= TROPIC_OK) return
        status = solver%internal%ask_table(distances, sources, targets, predecessors, cutoff, &
                                           origins, per_source, along, sums)
        if (status == TROPIC_OK) status = &
            tropic_solver_table(solver%handle, solver%internal%distances, solver%internal%options)
        call solver%internal%finish_table(status, predecessors, origins, cycle_vertex)
    end function

    ! New weights, of the same type, for the same edges.
    integer function solver_reweight_array(solver, weights) result(status)
        type(tropic_solver), intent(in) :: solver
        class(*), intent(in) :: weights(:)
        integer(c_int8_t), allocatable :: old(:)
        status = check_solver(solver, .true.)
        if (status /= TROPIC_OK) return
        allocate (old, source=solver%internal%weights)
        status = solver%internal%set_weights(weights)
        if (status == TROPIC_OK) &
            status = tropic_solver_reweight(solver%handle, solver%internal%edges%weights)
        if (status == TROPIC_INVALID_ARGUMENT) solver%internal%weights(:) = old
    end function

    ! The path is empty if there is none.
    integer function solver_path_array(solver, source, target, path) result(status)
        type(tropic_solver), intent(in) :: solver
        integer, intent(in) :: source, target
        integer, allocatable, intent(out) :: path(:)
        integer(c_int32_t), allocatable :: vertices(:)
        integer(c_int64_t) :: length
        status = check_solver(solver, .false.)
        if (status /= TROPIC_OK) return
        allocate (vertices(solver%internal%edges%vertices))
        status = tropic_solver_path(solver%handle, source - 1_c_int64_t, target - 1_c_int64_t, &
                                    c_null_ptr, vertices, size(vertices, 1, c_int64_t), length)
        if (status /= TROPIC_OK) length = 0
        path = vertices(:length) + 1
    end function

    ! The best mean, or ratio to `tokens`, of a cycle of the edges from(e) -> to(e).
    integer function cycle_mean_arrays(semiring, vertices, from, to, weights, report, tokens, &
                                       cycle, eigenvector, cycle_times) result(status)
        integer, intent(in) :: semiring, vertices, from(:), to(:)
        class(*), intent(in) :: weights(:)
        type(tropic_cycle_report), intent(out) :: report
        integer, optional, intent(in) :: tokens(:)
        integer, allocatable, optional, intent(out) :: cycle(:)
        real(c_double), allocatable, optional, intent(out) :: eigenvector(:), cycle_times(:)
        type(tropic_internal_sparse), target :: graph
        status = graph%set_graph(vertices, from, to, weights)
        if (status == TROPIC_OK) status = graph%ask_cycles(tokens, present(eigenvector))
        if (status == TROPIC_OK) status = &
            tropic_cycle_mean(c_null_ptr, semiring, graph%edges, graph%cycle_options, report)
        call graph%finish_cycles(status, report, cycle, eigenvector, cycle_times)
    end function

    ! The same for a matrix, in which a(i, j) is the edge i -> j.
    integer function cycle_mean_matrix(semiring, a, report, tokens, cycle, eigenvector, &
                                       cycle_times) result(status)
        integer, intent(in) :: semiring
        class(*), target, intent(in) :: a(:, :)
        type(tropic_cycle_report), intent(out) :: report
        integer, optional, intent(in) :: tokens(:, :)
        integer, allocatable, optional, intent(out) :: cycle(:)
        real(c_double), allocatable, optional, intent(out) :: eigenvector(:), cycle_times(:)
        type(tropic_internal_sparse), target :: graph
        graph%edges%vertices = size(a, 1)
        status = graph%ask_cycles(wants_eigenvector=present(eigenvector))
        if (present(tokens)) then
            if (any(shape(tokens) /= shape(a))) call refuse(status, "tokens is not shaped like a")
            allocate (graph%tokens, source=[transpose(tokens), 0])
            graph%cycle_options%tokens = c_loc(graph%tokens)
        end if
        if (status == TROPIC_OK) status = tropic_dense_cycle_mean(c_null_ptr, semiring, &
            tropic_view(a), graph%cycle_options, report)
        call graph%finish_cycles(status, report, cycle, eigenvector, cycle_times)
    end function

    ! ---- tropic_internal_sparse. A spare element gives each empty list an address. ----

    integer function set_graph(self, vertices, from, to, weights, no_through, method) result(status)
        class(tropic_internal_sparse), target, intent(inout) :: self
        integer, intent(in) :: vertices, from(:), to(:)
        class(*), intent(in) :: weights(:)
        integer, optional, intent(in) :: no_through(:), method
        type(tropic_matrix) :: given
        given = tropic_view(weights)
        self%from = [from - 1, 0]
        self%to = [to - 1, 0]
        allocate (self%weights(size(from, 1, c_int64_t) * (storage_size(weights) / 8) + 1))
        self%edges = tropic_edges(vertices, size(from), c_loc(self%from), c_loc(self%to), &
                                  c_loc(self%weights), given%type)
        if (present(method)) self%options%method = method
        if (present(no_through)) then
            self%zones = [no_through - 1, 0]
            self%options%no_through = c_loc(self%zones)
            self%options%no_through_count = size(no_through)
        end if
        status = self%set_weights(weights)
        call same_size(status, "to", size(to), "from", size(from))
    end function

    integer function set_weights(self, weights) result(status)
        class(tropic_internal_sparse), target, intent(inout) :: self
        class(*), target, intent(in) :: weights(:)
        type(tropic_matrix) :: given
        status = TROPIC_OK
        given = tropic_view(weights)
        call same_size(status, "weights", size(weights), "from", int(self%edges%count))
        if (given%type == NO_TYPE) call refuse(status, "weights has type -1")
        if (given%type /= self%edges%type) call refuse(status, "weights has changed its type")
        if (status == TROPIC_OK) status = tropic_copy(c_null_ptr, given, &
            tropic_view(self%edges%weights, given%type, TROPIC_HOST, given%rows, given%cols))
    end function

    integer function ask_table(self, distances, sources, targets, predecessors, cutoff, origins, &
                               per_source, along, sums) result(status)
        class(tropic_internal_sparse), target, intent(inout) :: self
        class(*), optional, target, intent(in) :: distances(:, :)
        integer, optional, intent(in) :: sources(:), targets(:)
        integer(c_int32_t), optional, target, intent(in) :: predecessors(:, :), origins(:)
        real(c_double), optional, intent(in) :: cutoff, along(:, :)
        real(c_double), optional, target, intent(in) :: per_source(:, :), sums(:, :, :)
        integer(c_int64_t) :: rows, cols
        status = TROPIC_OK
        rows = self%edges%vertices
        cols = self%edges%vertices
        self%on_cycle = -1
        self%options = tropic_closure_options(cycle_vertex=c_loc(self%on_cycle))
        if (present(sources)) then
            self%sources = [sources - 1, 0]
            self%options%sources = c_loc(self%sources)
            rows = size(sources)
        end if
        if (present(targets)) then
            self%targets = [targets - 1, 0]
            self%options%targets = c_loc(self%targets)
            cols = size(targets)
        end if
        if (present(origins)) then
            if (rows == 0) call refuse(status, "origins is present, but there is no source")
            call offer(tropic_view_transposed(tropic_view(origins)), self%views(1), &
                       self%options%origins)
            self%options%nearest_of = rows
            rows = 1
        end if
        self%distances = tropic_view(c_null_ptr, self%edges%type, TROPIC_HOST, rows, cols)
        if (present(distances)) self%distances = tropic_view(distances)
        if (present(sources) .and. .not. present(origins)) call same_size(status, &
            "sources", size(sources), "a column of distances", int(self%distances%rows))
        if (present(targets)) call same_size(status, &
            "targets", size(targets), "a row of distances", int(self%distances%cols))
        if (present(predecessors)) &
            call offer(tropic_view(predecessors), self%views(2), self%options%predecessors)
        if (present(per_source)) &
            call offer(tropic_view(per_source), self%views(3), self%options%per_source)
        if (present(cutoff)) then
            self%cutoff = cutoff
            self%options%cutoff = c_loc(self%cutoff)
        end if
        if (present(along) .neqv. present(sums)) call refuse(status, "along and sums go together")
        if (.not. (present(along) .and. present(sums))) return
        call same_size(status, "a column of along", size(along, 1), "from", int(self%edges%count))
        call same_size(status, "a row of along", size(along, 2), "sums' batch", size(sums, 3))
        self%along = [along, 0.0_c_double]
        self%options%along = c_loc(self%along)
        call offer(tropic_view(sums), self%views(4), self%options%sums)
    end function

    subroutine finish_table(self, status, predecessors, origins, cycle_vertex)
        class(tropic_internal_sparse), intent(in) :: self
        integer, intent(in) :: status
        integer(c_int32_t), optional, intent(inout) :: predecessors(:, :), origins(:)
        integer, optional, intent(out) :: cycle_vertex
        if (status == TROPIC_OK .and. present(predecessors)) predecessors = predecessors + 1
        if (status == TROPIC_OK .and. present(origins)) origins = origins + 1
        if (present(cycle_vertex)) cycle_vertex = int(self%on_cycle) + 1
    end subroutine

    integer function ask_cycles(self, tokens, wants_eigenvector) result(status)
        class(tropic_internal_sparse), target, intent(inout) :: self
        integer, optional, intent(in) :: tokens(:)
        logical, intent(in) :: wants_eigenvector
        associate (room => max(self%edges%vertices, 1_c_int64_t))
            allocate (self%cycle(room), self%eigenvector(room), self%cycle_times(room))
        end associate
        self%cycle_options%cycle = c_loc(self%cycle)
        self%cycle_options%cycle_times = c_loc(self%cycle_times)
        if (wants_eigenvector) self%cycle_options%eigenvector = c_loc(self%eigenvector)
        status = TROPIC_OK
        if (.not. present(tokens)) return
        call same_size(status, "tokens", size(tokens), "from", int(self%edges%count))
        self%tokens = [tokens, 0]
        self%cycle_options%tokens = c_loc(self%tokens)
    end function

    subroutine finish_cycles(self, status, report, cycle, eigenvector, cycle_times)
        class(tropic_internal_sparse), intent(in) :: self
        integer, intent(in) :: status
        type(tropic_cycle_report), intent(inout) :: report
        integer, allocatable, optional, intent(out) :: cycle(:)
        real(c_double), allocatable, optional, intent(out) :: eigenvector(:), cycle_times(:)
        report%deadlock_vertex = report%deadlock_vertex + 1
        if (status /= TROPIC_OK) return
        if (present(cycle)) cycle = self%cycle(:report%length) + 1
        if (present(eigenvector)) eigenvector = self%eigenvector(:self%edges%vertices)
        if (present(cycle_times)) cycle_times = self%cycle_times(:self%edges%vertices)
    end subroutine

end module
