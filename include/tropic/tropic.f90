! Tropic for Fortran 2018. Compile this file with your own sources, and link the C library.
!
! A call on Fortran arrays counts from 1: witnesses, predecessors, vertices and paths, with 0 for
! none. Arrays may be any section of real(c_float), real(c_double), integer(c_int16_t),
! integer(c_int32_t), integer(c_int64_t) or logical(c_bool), in host memory.
!
! A call on views (tropic_matrix) is the C call of that name, and counts from 0. So do the numbers
! in error messages. <tropic/tropic.h> gives the rules of ownership, threads and errors for both.
module tropic
    use, intrinsic :: iso_c_binding
    implicit none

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

        enumerator :: TROPIC_F32 = 0, TROPIC_F64 = 1, TROPIC_I16 = 2, TROPIC_I32 = 3
        enumerator :: TROPIC_I64 = 4, TROPIC_BOOL = 5, TROPIC_U32 = 6, TROPIC_U64 = 7

        enumerator :: TROPIC_HOST = 0, TROPIC_DEVICE = 1
        enumerator :: TROPIC_OVERWRITE = 0, TROPIC_ACCUMULATE = 1
        enumerator :: TROPIC_PRUNE_AUTO = 0, TROPIC_PRUNE_OFF = 1, TROPIC_PRUNE_FORCE = 2
        enumerator :: TROPIC_LEFT = 141, TROPIC_RIGHT = 142
        enumerator :: TROPIC_ROW_MAJOR = 101, TROPIC_COL_MAJOR = 102
        enumerator :: TROPIC_NO_TRANS = 111, TROPIC_TRANS = 112
        enumerator :: TROPIC_PHASE_PIVOTS = 0, TROPIC_PHASE_SOURCES = 1, TROPIC_PHASE_SETUP = 2
        enumerator :: TROPIC_METHOD_AUTO = 0, TROPIC_METHOD_DENSE = 1, TROPIC_METHOD_ELIMINATION = 2
        enumerator :: TROPIC_METHOD_TREE = 3, TROPIC_METHOD_DIJKSTRA = 4
        enumerator :: TROPIC_CUDA_CURRENT_DEVICE = -1
    end enum

    ! Stands for an element type that Tropic lacks, so that the C call refuses the view.
    integer(c_int), parameter :: NO_TYPE = -1

    ! The C structs. A new variable of an options type is as its _INIT macro leaves it.

    type, bind(c) :: tropic_matrix
        type(c_ptr) :: data = c_null_ptr
        integer(c_int) :: type = TROPIC_F32, memory = TROPIC_HOST
        integer(c_int64_t) :: rows = 0, cols = 0, batch = 1
        integer(c_int64_t) :: row_stride = 0, col_stride = 0, batch_stride = 0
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
        type(c_ptr) :: predecessors = c_null_ptr, weights = c_null_ptr
        type(c_ptr) :: targets = c_null_ptr, no_through = c_null_ptr
        integer(c_int64_t) :: no_through_count = 0
        type(c_ptr) :: cutoff = c_null_ptr
        integer(c_int64_t) :: nearest_of = 0
        type(c_ptr) :: origins = c_null_ptr, per_source = c_null_ptr
        type(c_ptr) :: along = c_null_ptr, sums = c_null_ptr, method_used = c_null_ptr
    end type

    type, bind(c) :: tropic_cycle_options
        integer(c_size_t) :: size = 56
        type(c_ptr) :: tokens = c_null_ptr, cycle = c_null_ptr
        type(c_ptr) :: eigenvector = c_null_ptr, cycle_times = c_null_ptr
        type(c_funptr) :: stop = c_null_funptr
        type(c_ptr) :: user_data = c_null_ptr
    end type

    type, bind(c) :: tropic_cycle_report
        integer(c_size_t) :: size = 56
        real(c_double) :: value = 0
        integer(c_int64_t) :: numerator = 0, denominator = 0, length = 0, iterations = 0
        integer(c_int64_t) :: deadlock_vertex = -1
    end type

    type, bind(c) :: tropic_cuda_options
        integer(c_size_t) :: size = 32
        integer(c_int) :: device = TROPIC_CUDA_CURRENT_DEVICE, threads = 0
        type(c_ptr) :: stream = c_null_ptr
        integer(c_size_t) :: memory_limit = 0
    end type

    ! A sparse closure's arguments in C's terms. It is public only for the module tropic_mpi.
    type :: tropic_internal_sparse
        type(tropic_edges) :: edges
        type(tropic_closure_options) :: options
        integer(c_int64_t) :: on_cycle = -1
        integer(c_int32_t), allocatable, private :: from(:), to(:), sources(:)
        class(*), allocatable, private :: weights(:)
        type(tropic_matrix), private :: predecessors
    contains
        procedure :: prepare
    end type

    ! No view or options argument has intent(in), here or in tropic_mpi: gfortran would conclude
    ! that the memory which it points to is not written either.
    interface
        integer(c_int) function tropic_context_create(threads, context) bind(c)
            import
            integer(c_int), value :: threads
            type(c_ptr), intent(inout) :: context
        end function

        ! Only a program that calls this one needs the cuda component.
        integer(c_int) function tropic_cuda_context_create(options, context) bind(c)
            import
            type(tropic_cuda_options), intent(in) :: options
            type(c_ptr), intent(inout) :: context
        end function

        integer(c_int) function tropic_context_synchronize(context) bind(c)
            import
            type(c_ptr), value :: context
        end function

        subroutine tropic_context_destroy(context) bind(c)
            import
            type(c_ptr), value :: context
        end subroutine
    end interface

    ! A view of an array. It outlasts this call only if the array has the target attribute.
    interface tropic_view
        module procedure view_matrix, view_vector
    end interface

    interface tropic_gemm
        module procedure gemm_matrices, gemm_vector
        integer(c_int) function tropic_gemm(context, semiring, a, b, mode, c, options) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring, mode
            type(tropic_matrix) :: a, b, c
            type(tropic_gemm_options) :: options
        end function
    end interface

    interface tropic_spmm
        integer(c_int) function tropic_spmm(context, semiring, side, sparse, dense, mode, c, &
                                            options) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring, side, mode
            type(tropic_sparse_matrix) :: sparse
            type(tropic_matrix) :: dense, c
            type(tropic_gemm_options) :: options
        end function
    end interface

    interface tropic_fill_zero
        module procedure fill_zero_matrix
        integer(c_int) function tropic_fill_zero(context, semiring, c) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring
            type(tropic_matrix) :: c
        end function
    end interface

    interface tropic_power
        module procedure power_matrix
        integer(c_int) function tropic_power(context, semiring, a, exponent, c) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring
            type(tropic_matrix) :: a, c
            integer(c_int64_t), value :: exponent
        end function
    end interface

    interface tropic_closure
        module procedure closure_matrix
        integer(c_int) function tropic_closure(context, semiring, matrix, options) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring
            type(tropic_matrix) :: matrix
            type(tropic_closure_options) :: options
        end function
    end interface

    interface tropic_cycle_mean
        module procedure cycle_mean_arrays
        integer(c_int) function tropic_cycle_mean(context, semiring, edges, options, report) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring
            type(tropic_edges) :: edges
            type(tropic_cycle_options) :: options
            type(tropic_cycle_report) :: report
        end function
    end interface
    private :: cycle_mean_arrays

    interface tropic_sparse_closure
        module procedure sparse_closure_arrays
        integer(c_int) function tropic_sparse_closure(context, semiring, edges, distances, &
                                                      options) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: semiring
            type(tropic_edges) :: edges
            type(tropic_matrix) :: distances
            type(tropic_closure_options) :: options
        end function
    end interface

    private :: NO_TYPE, address_of, distance_between, context_or_null, offer, prepare, same_size
    private :: view_matrix, view_vector, gemm_matrices, gemm_vector, gemm_with_choices
    private :: fill_zero_matrix, power_matrix, closure_matrix, sparse_closure_arrays

contains

    ! Why this thread's last failed call failed.
    function tropic_last_error() result(message)
        character(:), allocatable :: message
        character(kind=c_char), pointer :: letters(:)
        interface
            type(c_ptr) function c_last_error() bind(c, name="tropic_last_error")
                import
            end function
            integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
                import
                type(c_ptr), value :: text
            end function
        end interface
        call c_f_pointer(c_last_error(), letters, [c_strlen(c_last_error())])
        message = transfer(letters, repeat(" ", size(letters)))
    end function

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

    type(c_ptr) function context_or_null(context)
        type(c_ptr), optional, intent(in) :: context
        context_or_null = c_null_ptr
        if (present(context)) context_or_null = context
    end function

    integer function gemm_with_choices(semiring, a, b, c, options, mode, context) result(status)
        integer, intent(in) :: semiring
        type(tropic_matrix) :: a, b, c
        type(tropic_gemm_options) :: options
        integer, optional, intent(in) :: mode
        type(c_ptr), optional, intent(in) :: context
        integer(c_int) :: chosen_mode
        chosen_mode = TROPIC_OVERWRITE
        if (present(mode)) chosen_mode = mode
        status = tropic_gemm(context_or_null(context), semiring, a, b, chosen_mode, c, options)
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
        if (present(witness)) call offer(witness, views(1), options%witness)
        if (present(a_counts)) call offer(a_counts, views(2), options%a_counts)
        if (present(b_counts)) call offer(b_counts, views(3), options%b_counts)
        if (present(c_counts)) call offer(c_counts, views(4), options%c_counts)
        status = gemm_with_choices(semiring, tropic_view(a), tropic_view(b), tropic_view(c), &
                                   options, mode, context)
        if (status == TROPIC_OK .and. present(witness)) witness = witness + 1
    end function

    ! Points a field of an options struct at a view of the array.
    subroutine offer(array, view, field)
        class(*), target, intent(in) :: array(:, :)
        type(tropic_matrix), target, intent(out) :: view
        type(c_ptr), intent(out) :: field
        view = tropic_view(array)
        field = c_loc(view)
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
        if (present(witness)) then
            witness_view = tropic_view(witness)
            options%witness = c_loc(witness_view)
        end if
        status = gemm_with_choices(semiring, tropic_view(a), tropic_view(x), tropic_view(y), &
                                   options, mode, context)
        if (status == TROPIC_OK .and. present(witness)) witness = witness + 1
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
        if (present(predecessors)) call offer(predecessors, views(1), options%predecessors)
        if (present(weights)) call offer(weights, views(2), options%weights)
        status = tropic_closure(context_or_null(context), semiring, tropic_view(matrix), options)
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
        type(tropic_internal_sparse), target :: arguments
        status = arguments%prepare(from, to, weights, shape(distances), sources, predecessors)
        if (status == TROPIC_OK) &
            status = tropic_sparse_closure(context_or_null(context), semiring, arguments%edges, &
                                           tropic_view(distances), arguments%options)
        if (status == TROPIC_OK .and. present(predecessors)) predecessors = predecessors + 1
        if (present(cycle_vertex)) cycle_vertex = int(arguments%on_cycle) + 1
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
        type(tropic_internal_sparse), target :: arguments
        type(tropic_cycle_options) :: options
        integer(c_int32_t), allocatable, target :: counts(:), found(:)
        real(c_double), allocatable, target :: vector(:), times(:)
        status = arguments%prepare(from, to, weights, [0, vertices])
        if (status == TROPIC_OK .and. present(tokens)) &
            status = same_size("tokens", size(tokens), "from", size(from))
        if (status /= TROPIC_OK) return
        allocate (found(vertices + 1), vector(vertices + 1), times(vertices + 1))
        options%cycle = c_loc(found)
        options%cycle_times = c_loc(times)
        if (present(eigenvector)) options%eigenvector = c_loc(vector)
        if (present(tokens)) then
            allocate (counts, source=[tokens, 0])
            options%tokens = c_loc(counts)
        end if
        status = tropic_cycle_mean(c_null_ptr, semiring, arguments%edges, options, report)
        report%deadlock_vertex = report%deadlock_vertex + 1
        if (status /= TROPIC_OK) return
        if (present(cycle)) cycle = found(:report%length) + 1
        if (present(eigenvector)) eigenvector = vector(:vertices)
        if (present(cycle_times)) cycle_times = times(:vertices)
    end function

    integer function prepare(self, from, to, weights, result_shape, sources, predecessors) &
        result(status)
        class(tropic_internal_sparse), target, intent(inout) :: self
        integer, intent(in) :: from(:), to(:), result_shape(2)
        class(*), intent(in) :: weights(:)
        integer, optional, intent(in) :: sources(:)
        integer(c_int32_t), optional, target, intent(in) :: predecessors(:, :)
        type(tropic_matrix) :: packed
        status = same_size("to", size(to), "from", size(from))
        if (status == TROPIC_OK) status = same_size("weights", size(weights), "from", size(from))
        if (status == TROPIC_OK .and. present(sources)) &
            status = same_size("sources", size(sources), "a column of distances", result_shape(1))
        if (status /= TROPIC_OK) return

        ! The spare element gives an empty list an address.
        self%from = [from - 1, 0]
        self%to = [to - 1, 0]
        allocate (self%weights(size(weights)), source=weights)
        packed = tropic_view(self%weights)
        self%edges = tropic_edges(result_shape(2), size(from), c_loc(self%from), c_loc(self%to), &
                                  packed%data, packed%type)
        self%options%cycle_vertex = c_loc(self%on_cycle)
        if (present(sources)) then
            self%sources = [sources - 1, 0]
            self%options%sources = c_loc(self%sources)
        end if
        if (present(predecessors)) &
            call offer(predecessors, self%predecessors, self%options%predecessors)
    end function

    integer function same_size(name, count, other_name, other_count) result(status)
        character(*), intent(in) :: name, other_name
        integer, intent(in) :: count, other_count
        character(200) :: message
        interface
            subroutine c_adopt_error(message) bind(c, name="tropic_adopt_error")
                import
                character(kind=c_char), intent(in) :: message(*)
            end subroutine
        end interface
        status = TROPIC_OK
        if (count == other_count) return
        write (message, "(3a, i0, 3a, i0)") "tropic_sparse_closure: ", name, " has size ", count, &
            ", but ", other_name, " has ", other_count
        call c_adopt_error(trim(message)//c_null_char)
        status = TROPIC_INVALID_ARGUMENT
    end function

    ! The vertices from `source` to `target`, given the source's row of predecessors. The path is
    ! empty if there is none.
    integer function tropic_path(predecessors, source, target, path) result(status)
        integer(c_int32_t), intent(in) :: predecessors(:)
        integer, intent(in) :: source, target
        integer, allocatable, intent(out) :: path(:)
        integer(c_int32_t), allocatable, target :: row(:, :)
        integer(c_int32_t), allocatable :: vertices(:)
        integer(c_int64_t) :: length
        interface
            integer(c_int) function c_path(predecessors, source, target, vertices, capacity, &
                                           length) bind(c, name="tropic_path")
                import
                type(tropic_matrix) :: predecessors
                integer(c_int64_t), value :: source, target, capacity
                integer(c_int32_t), intent(out) :: vertices(*)
                integer(c_int64_t), intent(out) :: length
            end function
        end interface
        allocate (row(1, size(predecessors)), vertices(size(predecessors)))
        row(1, :) = predecessors - 1
        status = c_path(tropic_view(row), source - 1_c_int64_t, target - 1_c_int64_t, vertices, &
                        size(vertices, 1, c_int64_t), length)
        if (status /= TROPIC_OK) length = 0
        path = vertices(:length) + 1
    end function

end module
