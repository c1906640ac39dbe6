! Tropic across MPI ranks, for Fortran 2018. Compile this file after tropic.f90, whose names it
! passes on, and link the mpi component.
!
! A distributed matrix is this rank's local array and a ScaLAPACK descriptor. The array's own shape
! stands in for the descriptor's leading dimension, and it may be larger than this rank's blocks.
! Indices, witnesses and predecessors count from 1, with 0 for none; ranks count from 0, as in MPI.
!
! The module also has every function, struct and constant of <tropic/mpi.h>, which count from 0 and
! give the rules for both kinds. Calls on arrays are collective but those marked "local".
module tropic_mpi
    use mpi_f08, only: MPI_Comm
    use tropic
    implicit none

    ! ---- <tropic/mpi.h> ----

    enum, bind(c)
        enumerator :: TROPIC_MPI_REPLACE = 0, TROPIC_MPI_IN_PLACE = 1
        enumerator :: TROPIC_MPI_AUTO = 0, TROPIC_MPI_KEEP_C = 1, TROPIC_MPI_KEEP_A = 2
        enumerator :: TROPIC_MPI_KEEP_B = 3, TROPIC_MPI_LAYERS = 4
        enumerator :: TROPIC_MPI_TRANSPORT_HOST = 0, TROPIC_MPI_TRANSPORT_MPI = 1
        enumerator :: TROPIC_MPI_TRANSPORT_NCCL = 2
    end enum

    type, bind(c) :: tropic_mpi_grid_info
        integer(c_int) :: rows = 0, cols = 0, row = 0, col = 0, rank = 0, ranks = 0, node_rank = 0
        integer(c_int) :: node_ranks = 0, threads = 0, idle_cpus = 0, device_buffers = 0
        integer(c_int) :: transport = TROPIC_MPI_TRANSPORT_HOST
    end type

    type, bind(c) :: tropic_mpi_layout
        integer(c_int64_t) :: rows = 0, cols = 0, row_block = 1, col_block = 1
        integer(c_int) :: source_row = 0, source_col = 0
    end type

    type, bind(c) :: tropic_mpi_matrix
        type(tropic_mpi_layout) :: layout
        type(tropic_matrix) :: local
    end type

    type, bind(c) :: tropic_mpi_gemm_options
        integer(c_size_t) :: size = 72
        type(c_ptr) :: witness = c_null_ptr
        integer(c_int) :: method = TROPIC_MPI_AUTO, depth = 0, grid_rows = 0, grid_cols = 0
        integer(c_int64_t) :: panel_width = 0, memory_limit = 0
        real(c_double) :: update_rate = 0, bandwidth = 0, latency = 0
    end type

    type, bind(c) :: tropic_mpi_report
        integer(c_size_t) :: size = 120
        integer(c_int) :: method = TROPIC_MPI_AUTO, depth = 0, grid_rows = 0, grid_cols = 0
        integer(c_int64_t) :: panel_width = 0, passes = 0, workspace_bytes = 0
        real(c_double) :: predicted_seconds = 0, compute_seconds = 0, waiting_seconds = 0
        real(c_double) :: packing_seconds = 0
        integer(c_int64_t) :: bytes_sent = 0, bytes_staged = 0
        real(c_double) :: update_rate = 0, bandwidth = 0, latency = 0
    end type

    interface
        integer(c_int) function tropic_mpi_grid_create_fortran(comm, rows, cols, order, &
                grid) bind(c)
            import
            integer(c_int), value :: comm, rows, cols, order
            type(c_ptr) :: grid
        end function

        subroutine tropic_mpi_grid_destroy(grid) bind(c)
            import
            type(c_ptr), value :: grid
        end subroutine

        integer(c_int) function tropic_mpi_grid_place_by_node(grid) bind(c)
            import
            type(c_ptr), value :: grid
        end function
        integer(c_int) function tropic_mpi_grid_set_transport(grid, context, transport) bind(c)
            import
            type(c_ptr), value :: grid, context
            integer(c_int), value :: transport
        end function
        integer(c_int) function tropic_mpi_agree(grid, status) bind(c)
            import
            type(c_ptr), value :: grid
            integer(c_int), value :: status
        end function

        type(tropic_mpi_layout) function tropic_mpi_default_layout(grid, rows, cols) bind(c)
            import
            type(c_ptr), value :: grid
            integer(c_int64_t), value :: rows, cols
        end function

        type(tropic_mpi_matrix) function tropic_mpi_view_scalapack(grid, data, type, memory, &
                descriptor) bind(c)
            import
            type(c_ptr), value :: grid, data
            integer(c_int), value :: type, memory
            integer(c_int), intent(in) :: descriptor(9)
        end function

        integer(c_int64_t) function tropic_mpi_local_rows(grid, layout) bind(c)
            import
            type(c_ptr), value :: grid
            type(tropic_mpi_layout) :: layout
        end function

        integer(c_int64_t) function tropic_mpi_local_cols(grid, layout) bind(c)
            import
            type(c_ptr), value :: grid
            type(tropic_mpi_layout) :: layout
        end function

        integer(c_int64_t) function tropic_mpi_global_row(grid, layout, local_row) bind(c)
            import
            type(c_ptr), value :: grid
            type(tropic_mpi_layout) :: layout
            integer(c_int64_t), value :: local_row
        end function

        integer(c_int64_t) function tropic_mpi_global_col(grid, layout, local_col) bind(c)
            import
            type(c_ptr), value :: grid
            type(tropic_mpi_layout) :: layout
            integer(c_int64_t), value :: local_col
        end function

        integer(c_int) function tropic_mpi_locate(grid, layout, row, col, local_row, &
                local_col) bind(c)
            import
            type(c_ptr), value :: grid
            type(tropic_mpi_layout) :: layout
            integer(c_int64_t), value :: row, col
            integer(c_int64_t), optional :: local_row, local_col
        end function

        integer(c_int) function tropic_mpi_allocate(grid, context, layout, type, memory, &
                matrix) bind(c)
            import
            type(c_ptr), value :: grid, context
            type(tropic_mpi_layout) :: layout
            integer(c_int), value :: type, memory
            type(tropic_mpi_matrix) :: matrix
        end function

        integer(c_int) function tropic_mpi_scatter(grid, context, root, whole, to) bind(c)
            import
            type(c_ptr), value :: grid, context
            integer(c_int), value :: root
            type(tropic_matrix), optional :: whole
            type(tropic_mpi_matrix) :: to
        end function

        integer(c_int) function tropic_mpi_gather(grid, context, root, from, whole) bind(c)
            import
            type(c_ptr), value :: grid, context
            integer(c_int), value :: root
            type(tropic_mpi_matrix) :: from
            type(tropic_matrix), optional :: whole
        end function

        integer(c_int) function tropic_mpi_redistribute(grid, context, trans, from, to_grid, &
                to) bind(c)
            import
            type(c_ptr), value :: grid, context, to_grid
            integer(c_int), value :: trans
            type(tropic_mpi_matrix) :: from, to
        end function

        integer(c_int) function tropic_mpi_gemm(grid, context, semiring, trans_a, trans_b, a, b, &
                mode, c, options) bind(c)
            import
            type(c_ptr), value :: grid, context
            integer(c_int), value :: semiring, trans_a, trans_b, mode
            type(tropic_mpi_matrix) :: a, b, c
            type(tropic_mpi_gemm_options), optional :: options
        end function

        integer(c_int) function tropic_mpi_plan_create(grid, context, semiring, trans_a, trans_b, &
                a, b, mode, c, options, plan) bind(c)
            import
            type(c_ptr), value :: grid, context
            integer(c_int), value :: semiring, trans_a, trans_b, mode
            type(tropic_mpi_matrix) :: a, b, c
            type(tropic_mpi_gemm_options), optional :: options
            type(c_ptr) :: plan
        end function

        integer(c_int) function tropic_mpi_plan_run(plan, a, b, c, witness) bind(c)
            import
            type(c_ptr), value :: plan
            type(tropic_mpi_matrix) :: a, b, c, witness
        end function

        subroutine tropic_mpi_plan_destroy(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end subroutine

        integer(c_int) function tropic_mpi_plan_report(plan, report) bind(c)
            import
            type(c_ptr), value :: plan
            type(tropic_mpi_report) :: report
        end function

        integer(c_int) function tropic_mpi_estimate(ranks, memory, type, m, n, k, options, &
                report) bind(c)
            import
            integer(c_int), value :: ranks, memory, type
            integer(c_int64_t), value :: m, n, k
            type(tropic_mpi_gemm_options), optional :: options
            type(tropic_mpi_report) :: report
        end function
    end interface

    ! ---- <tropic/mpi_closure.h> ----

    interface
        integer(c_int) function tropic_mpi_closure(grid, context, semiring, matrix, options) bind(c)
            import
            type(c_ptr), value :: grid, context
            integer(c_int), value :: semiring
            type(tropic_mpi_matrix) :: matrix
            type(tropic_closure_options), optional :: options
        end function

        integer(c_int) function tropic_mpi_sparse_closure(grid, context, semiring, edges, &
                distances, options) bind(c)
            import
            type(c_ptr), value :: grid, context
            integer(c_int), value :: semiring
            type(tropic_edges) :: edges
            type(tropic_matrix) :: distances
            type(tropic_closure_options), optional :: options
        end function

        integer(c_int) function tropic_mpi_solver_close_core(grid, solver, core, options) bind(c)
            import
            type(c_ptr), value :: grid, solver
            type(tropic_mpi_matrix) :: core
            type(tropic_closure_options), optional :: options
        end function

        integer(c_int) function tropic_mpi_solver_rows(grid, solver, core, distances, &
                options) bind(c)
            import
            type(c_ptr), value :: grid, solver
            type(tropic_mpi_matrix) :: core
            type(tropic_matrix) :: distances
            type(tropic_closure_options), optional :: options
        end function
    end interface

    ! ---- <tropic/mpi_job.h> ----

    enum, bind(c)
        enumerator :: TROPIC_MPI_MAX_SKIMS = 8
    end enum

    type, bind(c) :: tropic_mpi_apsp_options
        integer(c_size_t) :: size = 224
        type(c_ptr) :: npy_path = c_null_ptr, npy_options = c_null_ptr, graph = c_null_ptr
        type(c_ptr) :: edges = c_null_ptr, sources = c_null_ptr
        integer(c_int64_t) :: source_count = 0
        type(c_ptr) :: distances = c_null_ptr, predecessors = c_null_ptr, names = c_null_ptr
        type(c_ptr) :: checkpoint = c_null_ptr
        real(c_double) :: checkpoint_seconds = 0, time_limit = 0
        integer(c_int64_t) :: block = 0
        type(c_funptr) :: progress = c_null_funptr
        type(c_ptr) :: user_data = c_null_ptr
        integer(c_int) :: method = TROPIC_METHOD_AUTO
        type(c_ptr) :: targets = c_null_ptr, no_through = c_null_ptr
        integer(c_int64_t) :: target_count = 0, no_through_count = 0
        type(c_ptr) :: cutoff = c_null_ptr
        integer(c_int) :: nearest = 0
        type(c_ptr) :: along = c_null_ptr, origins = c_null_ptr, per_source = c_null_ptr
        type(c_ptr) :: sums = c_null_ptr
        integer(c_int64_t) :: skims = 0
    end type

    type, bind(c) :: tropic_mpi_apsp_report
        integer(c_size_t) :: size = 272
        integer(c_int64_t) :: vertices = 0, edges = 0, nan_count = 0, rows = 0, columns = 0
        integer(c_int) :: type = TROPIC_F32, method = TROPIC_METHOD_AUTO, grid_rows = 0
        integer(c_int) :: grid_cols = 0, core_memory = TROPIC_HOST
        integer(c_int64_t) :: core = 0, block = 0
        real(c_double) :: host_bytes = 0, device_bytes = 0, predicted_seconds = 0
        integer(c_int) :: resumed = 0, stop_request = 0
        integer(c_int64_t) :: pivots_done = 0, rows_done = 0, cycle_vertex = -1, reachable_pairs = 0
        integer(c_int64_t) :: finite_pairs = 0, sum_high = 0, sum_low = 0, integer_min = 0
        integer(c_int64_t) :: integer_max = 0
        real(c_long_double) :: real_sum = 0
        real(c_double) :: real_min = 0, real_max = 0
        integer(c_int) :: leaves_range = 0
        real(c_double) :: read_seconds = 0, solve_seconds = 0, write_seconds = 0
        real(c_double) :: checkpoint_seconds = 0
    end type

    type, bind(c) :: tropic_mpi_scenario
        integer(c_size_t) :: size = 72
        integer(c_int) :: ranks = 0, grid_rows = 0, on_gpu = 0
        type(c_ptr) :: distances_path = c_null_ptr, predecessors_path = c_null_ptr
        type(c_ptr) :: checkpoint_directory = c_null_ptr, origins_path = c_null_ptr
        type(c_ptr) :: per_source_path = c_null_ptr, sums_paths = c_null_ptr
    end type

    interface
        real(c_double) function tropic_mpi_memory_left(grid, limit) bind(c)
            import
            type(c_ptr), value :: grid
            type(c_ptr), optional :: limit
        end function

        integer(c_int) function tropic_mpi_output_open(grid, path, output) bind(c)
            import
            type(c_ptr), value :: grid
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr) :: output
        end function

        integer(c_int) function tropic_mpi_output_reserve(count, outputs, bytes) bind(c)
            import
            integer(c_int), value :: count
            type(c_ptr) :: outputs(*)
            real(c_double), intent(in) :: bytes(*)
        end function

        integer(c_int) function tropic_mpi_output_append(output, data, bytes) bind(c)
            import
            type(c_ptr), value :: output, data
            integer(c_int64_t), value :: bytes
        end function

        integer(c_int) function tropic_mpi_output_write_npy(output, context, matrix) bind(c)
            import
            type(c_ptr), value :: output, context
            type(tropic_mpi_matrix) :: matrix
        end function

        integer(c_int) function tropic_mpi_output_publish(count, outputs) bind(c)
            import
            integer(c_int), value :: count
            type(c_ptr) :: outputs(*)
        end function

        subroutine tropic_mpi_output_abandon(output) bind(c)
            import
            type(c_ptr), value :: output
        end subroutine

        subroutine tropic_mpi_output_close(output) bind(c)
            import
            type(c_ptr), value :: output
        end subroutine

        integer(c_int) function tropic_mpi_checkpoint_discard(checkpoint) bind(c)
            import
            type(c_ptr), value :: checkpoint
        end function

        subroutine tropic_mpi_checkpoint_close(checkpoint) bind(c)
            import
            type(c_ptr), value :: checkpoint
        end subroutine

        integer(c_int) function tropic_mpi_apsp(grid, context, semiring, options, report) bind(c)
            import
            type(c_ptr), value :: grid, context
            integer(c_int), value :: semiring
            type(tropic_mpi_apsp_options), optional :: options
            type(tropic_mpi_apsp_report), optional :: report
        end function

        integer(c_int) function tropic_mpi_closure_estimate(grid, context, semiring, options, &
                scenario, report) bind(c)
            import
            type(c_ptr), value :: grid, context
            integer(c_int), value :: semiring
            type(tropic_mpi_apsp_options), optional :: options
            type(tropic_mpi_scenario), optional :: scenario
            type(tropic_mpi_apsp_report) :: report
        end function
    end interface

    ! ---- <tropic/mpi_sparse.h> ----

    interface
        integer(c_int) function tropic_mpi_spmm_plan_create(grid, context, semiring, a, b_rows, &
                b_cols, plan) bind(c)
            import
            type(c_ptr), value :: grid, context
            integer(c_int), value :: semiring
            type(tropic_sparse_matrix) :: a
            integer(c_int64_t), value :: b_rows, b_cols
            type(c_ptr) :: plan
        end function

        integer(c_int) function tropic_mpi_spmm(plan, values, b, mode, c, witness) bind(c)
            import
            type(c_ptr), value :: plan, values
            type(tropic_matrix) :: b, c
            integer(c_int), value :: mode
            type(tropic_matrix), optional :: witness
        end function

        subroutine tropic_mpi_spmm_plan_destroy(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end subroutine

        integer(c_int) function tropic_mpi_solver_create(grid, context, semiring, edges, options, &
                solver) bind(c)
            import
            type(c_ptr), value :: grid, context
            integer(c_int), value :: semiring
            type(tropic_edges) :: edges
            type(tropic_closure_options), optional :: options
            type(c_ptr) :: solver
        end function

        integer(c_int) function tropic_mpi_solver_table(grid, solver, distances, options) bind(c)
            import
            type(c_ptr), value :: grid, solver
            type(tropic_matrix) :: distances
            type(tropic_closure_options), optional :: options
        end function

        integer(c_int) function tropic_mpi_solver_reweight(grid, solver, weights, options) bind(c)
            import
            type(c_ptr), value :: grid, solver, weights
            type(tropic_closure_options), optional :: options
        end function

        integer(c_int) function tropic_mpi_cycle_mean(grid, context, semiring, edges, options, &
                report) bind(c)
            import
            type(c_ptr), value :: grid, context
            integer(c_int), value :: semiring
            type(tropic_edges) :: edges
            type(tropic_cycle_options), optional :: options
            type(tropic_cycle_report) :: report
        end function
    end interface

    ! ---- Calls on Fortran arrays ----

    ! `handle` is the plan of the C calls.
    type :: tropic_mpi_spmm_plan
        type(c_ptr) :: handle = c_null_ptr
        type(tropic_sparse_matrix), private :: planned
    end type

    ! Takes a communicator from `mpi_f08` or from `mpi`.
    interface tropic_mpi_grid_create
        procedure grid_from_object, grid_from_handle
    end interface
    interface tropic_mpi_read_npy
        procedure read_npy_view, read_npy_array
    end interface
    interface tropic_mpi_write_npy
        procedure write_npy_view, write_npy_array
    end interface
    interface tropic_mpi_local_rows
        procedure tropic_mpi_local_rows, local_rows_of
    end interface
    interface tropic_mpi_local_cols
        procedure tropic_mpi_local_cols, local_cols_of
    end interface
    interface tropic_mpi_global_row
        procedure tropic_mpi_global_row, global_row_of
    end interface
    interface tropic_mpi_global_col
        procedure tropic_mpi_global_col, global_col_of
    end interface
    interface tropic_mpi_scatter
        procedure tropic_mpi_scatter, scatter_array
    end interface
    interface tropic_mpi_gather
        procedure tropic_mpi_gather, gather_array
    end interface
    interface tropic_mpi_gemm
        procedure tropic_mpi_gemm, gemm_arrays
    end interface
    interface tropic_mpi_closure
        procedure tropic_mpi_closure, closure_array
    end interface
    interface tropic_mpi_sparse_closure
        procedure tropic_mpi_sparse_closure, sparse_closure_arrays
    end interface
    interface tropic_mpi_spmm_plan_create
        procedure tropic_mpi_spmm_plan_create, spmm_plan_from_pattern
    end interface
    interface tropic_mpi_spmm
        procedure tropic_mpi_spmm, spmm_matrix, spmm_vector
    end interface
    interface tropic_mpi_solver_create
        procedure tropic_mpi_solver_create, solver_create_arrays
    end interface
    interface tropic_mpi_solver_table
        procedure tropic_mpi_solver_table, solver_table_arrays
    end interface
    interface tropic_mpi_solver_reweight
        procedure tropic_mpi_solver_reweight, solver_reweight_array
    end interface
    interface tropic_mpi_cycle_mean
        procedure tropic_mpi_cycle_mean, cycle_mean_arrays
    end interface
    interface tropic_mpi_spmm_plan_destroy
        procedure tropic_mpi_spmm_plan_destroy, spmm_plan_destroy_object
    end interface

    private :: MPI_Comm, given_or, context_or_null, layout_of, count_from_one, values_of
    private :: grid_from_object, grid_from_handle, read_npy_view, read_npy_array, write_npy_view
    private :: write_npy_array, local_rows_of, local_cols_of, global_row_of, global_col_of
    private :: scatter_array, gather_array, gemm_arrays, closure_array, sparse_closure_arrays
    private :: spmm_plan_from_pattern, spmm_matrix, spmm_vector, solver_create_arrays
    private :: solver_table_arrays, solver_reweight_array, cycle_mean_arrays
    private :: spmm_plan_destroy_object

contains

    integer(c_int) function given_or(given, default)
        integer, optional, intent(in) :: given
        integer, intent(in) :: default
        given_or = default
        if (present(given)) given_or = given
    end function

    type(c_ptr) function context_or_null(context)
        type(c_ptr), optional, intent(in) :: context
        context_or_null = c_null_ptr
        if (present(context)) context_or_null = context
    end function

    ! By default the squarest grid, filled row by row as with BLACS's order "R".
    integer function grid_from_handle(comm, grid, rows, cols, order) result(status)
        integer, intent(in) :: comm
        type(c_ptr), intent(out) :: grid
        integer, optional, intent(in) :: rows, cols, order
        grid = c_null_ptr
        status = tropic_mpi_grid_create_fortran(comm, given_or(rows, 0), given_or(cols, 0), &
                                                given_or(order, TROPIC_ROW_MAJOR), grid)
    end function

    integer function grid_from_object(comm, grid, rows, cols, order) result(status)
        type(MPI_Comm), intent(in) :: comm
        type(c_ptr), intent(out) :: grid
        integer, optional, intent(in) :: rows, cols, order
        status = grid_from_handle(comm%MPI_VAL, grid, rows, cols, order)
    end function

    ! Local. Its row, col and ranks count from 0, as in BLACS. All are -1 for a null grid.
    type(tropic_mpi_grid_info) function tropic_mpi_grid_describe(grid) result(info)
        type(c_ptr), intent(in) :: grid
        type(tropic_mpi_grid_info), pointer :: described
        interface
            type(c_ptr) function c_describe(grid) bind(c, name="tropic_mpi_grid_describe")
                import
                type(c_ptr), value :: grid
            end function
        end interface
        info = transfer(spread(-1_c_int, 1, storage_size(info) / storage_size(0_c_int)), info)
        if (.not. c_associated(grid)) return
        call c_f_pointer(c_describe(grid), described)
        info = described
    end function

    type(tropic_mpi_layout) function layout_of(descriptor)
        integer, intent(in) :: descriptor(9)
        integer, parameter :: DENSE = 1
        layout_of = tropic_mpi_layout(descriptor(3), descriptor(4), descriptor(5), descriptor(6), &
                                      descriptor(7), descriptor(8))
        ! Every call refuses a negative size.
        if (descriptor(1) /= DENSE) layout_of%rows = -1
    end function

    ! Local. A descriptor for programs without ScaLAPACK: it names no BLACS context.
    function tropic_mpi_descriptor(grid, rows, cols, block) result(descriptor)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: rows, cols
        integer, optional, intent(in) :: block
        integer :: descriptor(9)
        type(tropic_mpi_layout) :: layout
        layout = tropic_mpi_default_layout(grid, int(rows, c_int64_t), int(cols, c_int64_t))
        descriptor = [1, -1, rows, cols, given_or(block, int(layout%row_block)), &
                      given_or(block, int(layout%col_block)), 0, 0, 1]
        descriptor(9) = max(1, tropic_mpi_local_rows(grid, descriptor))
    end function

    ! The next four are local, and give less than 0, or an index of 0, for an invalid argument.

    integer function local_rows_of(grid, descriptor) result(rows)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: descriptor(9)
        rows = int(tropic_mpi_local_rows(grid, layout_of(descriptor)))
    end function

    integer function local_cols_of(grid, descriptor) result(cols)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: descriptor(9)
        cols = int(tropic_mpi_local_cols(grid, layout_of(descriptor)))
    end function

    integer function global_row_of(grid, descriptor, local_row) result(row)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: descriptor(9), local_row
        row = int(tropic_mpi_global_row(grid, layout_of(descriptor), local_row - 1_c_int64_t)) + 1
    end function

    integer function global_col_of(grid, descriptor, local_col) result(col)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: descriptor(9), local_col
        col = int(tropic_mpi_global_col(grid, layout_of(descriptor), local_col - 1_c_int64_t)) + 1
    end function

    ! Local. An array that is too small keeps its own shape, which the next call refuses.
    type(tropic_mpi_matrix) function tropic_mpi_view(grid, array, descriptor) result(matrix)
        type(c_ptr), intent(in) :: grid
        class(*), target, intent(in) :: array(:, :)
        integer, intent(in) :: descriptor(9)
        matrix = tropic_mpi_matrix(layout_of(descriptor), tropic_view(array))
        matrix%local%rows = min(size(array, 1), tropic_mpi_local_rows(grid, descriptor))
        matrix%local%cols = min(size(array, 2), tropic_mpi_local_cols(grid, descriptor))
    end function

    subroutine count_from_one(indices, matrix)
        integer(c_int32_t), intent(inout) :: indices(:, :)
        type(tropic_mpi_matrix) :: matrix
        associate (owned => indices(:matrix%local%rows, :matrix%local%cols))
            owned = owned + 1
        end associate
    end subroutine

    ! c = op(a) op(b) in the semiring. `witness` has c's descriptor.
    integer function gemm_arrays(grid, semiring, a, desc_a, b, desc_b, c, desc_c, trans_a, &
                                 trans_b, mode, witness, context) result(status)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: semiring, desc_a(9), desc_b(9), desc_c(9)
        class(*), target, intent(in) :: a(:, :), b(:, :)
        class(*), target, intent(inout) :: c(:, :)
        integer, optional, intent(in) :: trans_a, trans_b, mode
        integer(c_int32_t), optional, target, intent(inout) :: witness(:, :)
        type(c_ptr), optional, intent(in) :: context
        type(tropic_mpi_matrix), target :: witness_view
        type(tropic_mpi_gemm_options) :: options
        if (present(witness)) then
            witness_view = tropic_mpi_view(grid, witness, desc_c)
            options%witness = c_loc(witness_view)
        end if
        status = tropic_mpi_gemm(grid, context_or_null(context), semiring, &
                                 given_or(trans_a, TROPIC_NO_TRANS), &
                                 given_or(trans_b, TROPIC_NO_TRANS), &
                                 tropic_mpi_view(grid, a, desc_a), &
                                 tropic_mpi_view(grid, b, desc_b), &
                                 given_or(mode, TROPIC_OVERWRITE), &
                                 tropic_mpi_view(grid, c, desc_c), options)
        if (status == TROPIC_OK .and. present(witness)) call count_from_one(witness, witness_view)
    end function

    ! As tropic_closure. All three arrays have the one descriptor.
    integer function closure_array(grid, semiring, matrix, descriptor, predecessors, weights, &
                                   cycle_vertex, context) result(status)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: semiring, descriptor(9)
        class(*), target, intent(inout) :: matrix(:, :)
        integer(c_int32_t), optional, target, intent(inout) :: predecessors(:, :)
        class(*), optional, target, intent(in) :: weights(:, :)
        integer, optional, intent(out) :: cycle_vertex
        type(c_ptr), optional, intent(in) :: context
        type(tropic_mpi_matrix), target :: predecessors_view, weights_view
        integer(c_int64_t), target :: on_cycle
        type(tropic_closure_options) :: options
        on_cycle = -1
        options%cycle_vertex = c_loc(on_cycle)
        if (present(predecessors)) then
            predecessors_view = tropic_mpi_view(grid, predecessors, descriptor)
            options%predecessors = c_loc(predecessors_view%local)
        end if
        if (present(weights)) then
            weights_view = tropic_mpi_view(grid, weights, descriptor)
            options%weights = c_loc(weights_view%local)
        end if
        status = tropic_mpi_closure(grid, context_or_null(context), semiring, &
                                    tropic_mpi_view(grid, matrix, descriptor), options)
        if (status == TROPIC_OK .and. present(predecessors)) &
            call count_from_one(predecessors, predecessors_view)
        if (present(cycle_vertex)) cycle_vertex = int(on_cycle) + 1
    end function

    ! As tropic_sparse_closure. Every rank gives the same edges, and gets whole rows for its own
    ! sources. Without `sources`, the ranks' rows follow each other from vertex 1.
    integer function sparse_closure_arrays(grid, semiring, from, to, weights, distances, sources, &
                                           predecessors, cycle_vertex, context) result(status)
        type(c_ptr), intent(in) :: grid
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
        status = tropic_mpi_agree(grid, status)
        if (status == TROPIC_OK) &
            status = tropic_mpi_sparse_closure(grid, context_or_null(context), semiring, &
                                               graph%edges, graph%distances, graph%options)
        call graph%finish_table(status, predecessors, cycle_vertex=cycle_vertex)
    end function

    ! Plans products with this rank's rows of a sparse a. Of `values` only the type counts. The
    ! dense factor has b_rows rows here, which follow the lower ranks', and by default one column.
    integer function spmm_plan_from_pattern(grid, semiring, pattern, values, b_rows, plan, b_cols, &
                                            context) result(status)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: semiring, b_rows
        type(tropic_pattern), target, intent(in) :: pattern
        class(*), target, intent(in) :: values(:)
        type(tropic_mpi_spmm_plan), intent(out) :: plan
        integer, optional, intent(in) :: b_cols
        type(c_ptr), optional, intent(in) :: context
        status = tropic_mpi_agree(grid, tropic_sparse_view(pattern, values, plan%planned))
        if (status == TROPIC_OK) &
            status = tropic_mpi_spmm_plan_create(grid, context_or_null(context), semiring, &
                                                 plan%planned, int(b_rows, c_int64_t), &
                                                 int(given_or(b_cols, 1), c_int64_t), plan%handle)
    end function

    ! Local.
    subroutine spmm_plan_destroy_object(plan)
        type(tropic_mpi_spmm_plan), intent(inout) :: plan
        call tropic_mpi_spmm_plan_destroy(plan%handle)
        plan%handle = c_null_ptr
    end subroutine

    ! NULL unless they are as planned, so that the C call refuses them on all ranks.
    type(c_ptr) function values_of(plan, values)
        type(tropic_mpi_spmm_plan), intent(in) :: plan
        class(*), target, intent(in) :: values(:)
        type(tropic_matrix) :: view
        view = tropic_view(values)
        values_of = c_null_ptr
        if (view%type == plan%planned%type .and. view%rows == plan%planned%count .and. &
            view%row_stride == 1) values_of = view%data
    end function

    ! c = a b on this rank's rows. `values` are contiguous, with the planned type and size.
    integer function spmm_matrix(plan, values, b, c, mode, witness) result(status)
        type(tropic_mpi_spmm_plan), intent(in) :: plan
        class(*), target, intent(in) :: values(:), b(:, :)
        class(*), target, intent(inout) :: c(:, :)
        integer, optional, intent(in) :: mode
        integer(c_int32_t), optional, target, intent(inout) :: witness(:, :)
        type(tropic_matrix), allocatable :: witness_view
        if (present(witness)) witness_view = tropic_view(witness)
        status = tropic_mpi_spmm(plan%handle, values_of(plan, values), tropic_view(b), &
                                 given_or(mode, TROPIC_OVERWRITE), tropic_view(c), witness_view)
        if (status == TROPIC_OK .and. present(witness)) witness = witness + 1
    end function

    ! y = a x on this rank's rows. `values` are contiguous, with the planned type and size.
    integer function spmm_vector(plan, values, x, y, mode, witness) result(status)
        type(tropic_mpi_spmm_plan), intent(in) :: plan
        class(*), target, intent(in) :: values(:), x(:)
        class(*), target, intent(inout) :: y(:)
        integer, optional, intent(in) :: mode
        integer(c_int32_t), optional, target, intent(inout) :: witness(:)
        type(tropic_matrix), allocatable :: witness_view
        if (present(witness)) witness_view = tropic_view(witness)
        status = tropic_mpi_spmm(plan%handle, values_of(plan, values), tropic_view(x), &
                                 given_or(mode, TROPIC_OVERWRITE), tropic_view(y), witness_view)
        if (status == TROPIC_OK .and. present(witness)) witness = witness + 1
    end function

    ! The next four follow their twins in the module tropic. Each rank passes its own edges, with
    ! global vertex numbers, and asks for its own sources and targets.

    integer function solver_create_arrays(grid, semiring, vertices, from, to, weights, solver, &
                                          no_through, method, context) result(status)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: semiring, vertices, from(:), to(:)
        class(*), intent(in) :: weights(:)
        type(tropic_solver), intent(out) :: solver
        integer, optional, intent(in) :: no_through(:), method
        type(c_ptr), optional, intent(in) :: context
        allocate (solver%internal)
        solver%internal%is_distributed = .true.
        status = solver%internal%set_graph(vertices, from, to, weights, no_through, method)
        status = tropic_mpi_agree(grid, status)
        if (status == TROPIC_OK) &
            status = tropic_mpi_solver_create(grid, context_or_null(context), semiring, &
                                              solver%internal%edges, solver%internal%options, &
                                              solver%handle)
        if (status /= TROPIC_OK) deallocate (solver%internal)
    end function

    integer function solver_table_arrays(grid, solver, distances, sources, targets, predecessors, &
                                         cutoff, origins, per_source, along, sums, cycle_vertex) &
        result(status)
        type(c_ptr), intent(in) :: grid
        type(tropic_solver), intent(in) :: solver
        class(*), optional, target, intent(inout) :: distances(:, :)
        integer, optional, intent(in) :: sources(:), targets(:)
        integer(c_int32_t), optional, target, intent(inout) :: predecessors(:, :), origins(:)
        real(c_double), optional, intent(in) :: cutoff, along(:, :)
        real(c_double), optional, target, intent(inout) :: per_source(:, :), sums(:, :, :)
        integer, optional, intent(out) :: cycle_vertex
        type(tropic_internal_sparse), target :: none ! the C call refuses a solver that is NULL
        type(tropic_internal_sparse), pointer :: graph
        graph => none
        if (associated(solver%internal)) graph => solver%internal
        status = graph%ask_table(distances, sources, targets, predecessors, cutoff, origins, &
                                 per_source, along, sums)
        status = tropic_mpi_agree(grid, status)
        if (status == TROPIC_OK) &
            status = tropic_mpi_solver_table(grid, solver%handle, graph%distances, graph%options)
        call graph%finish_table(status, predecessors, origins, cycle_vertex)
    end function

    integer function solver_reweight_array(grid, solver, weights) result(status)
        type(c_ptr), intent(in) :: grid
        type(tropic_solver), intent(in) :: solver
        class(*), intent(in) :: weights(:)
        type(c_ptr) :: copy
        status = TROPIC_OK
        copy = c_null_ptr
        if (associated(solver%internal)) then
            status = solver%internal%set_weights(weights)
            copy = solver%internal%edges%weights
        end if
        status = tropic_mpi_agree(grid, status)
        if (status == TROPIC_OK) status = tropic_mpi_solver_reweight(grid, solver%handle, copy)
    end function

    integer function cycle_mean_arrays(grid, semiring, vertices, from, to, weights, report, &
                                       tokens, cycle, eigenvector, cycle_times) result(status)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: semiring, vertices, from(:), to(:)
        class(*), intent(in) :: weights(:)
        type(tropic_cycle_report), intent(out) :: report
        integer, optional, intent(in) :: tokens(:)
        integer, allocatable, optional, intent(out) :: cycle(:)
        real(c_double), allocatable, optional, intent(out) :: eigenvector(:), cycle_times(:)
        type(tropic_internal_sparse), target :: graph
        status = graph%set_graph(vertices, from, to, weights)
        if (status == TROPIC_OK) status = graph%ask_cycles(tokens, present(eigenvector))
        status = tropic_mpi_agree(grid, status)
        if (status == TROPIC_OK) status = tropic_mpi_cycle_mean(grid, c_null_ptr, semiring, &
                                                                graph%edges, graph%cycle_options, &
                                                                report)
        call graph%finish_cycles(status, report, cycle, eigenvector, cycle_times)
    end function

    ! Only `root` reads `whole`; other ranks may pass an empty array.
    integer function scatter_array(grid, root, whole, to, descriptor) result(status)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: root, descriptor(9)
        class(*), target, intent(in) :: whole(:, :)
        class(*), target, intent(inout) :: to(:, :)
        status = tropic_mpi_scatter(grid, c_null_ptr, root, tropic_view(whole), &
                                    tropic_mpi_view(grid, to, descriptor))
    end function

    ! Only `root` writes `whole`; other ranks may pass an empty array.
    integer function gather_array(grid, root, from, descriptor, whole) result(status)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: root, descriptor(9)
        class(*), target, intent(in) :: from(:, :)
        class(*), target, intent(inout) :: whole(:, :)
        status = tropic_mpi_gather(grid, c_null_ptr, root, &
                                   tropic_mpi_view(grid, from, descriptor), tropic_view(whole))
    end function

    ! The C call, but for its path.
    integer function read_npy_view(grid, context, path, semiring, matrix, nan_count) result(status)
        type(c_ptr), intent(in) :: grid, context
        character(*), intent(in) :: path
        integer, intent(in) :: semiring
        type(tropic_mpi_matrix) :: matrix
        integer(c_int64_t), optional :: nan_count
        interface
            integer(c_int) function c_read(grid, context, path, semiring, matrix, nan_count) &
                bind(c, name="tropic_mpi_read_npy")
                import
                type(c_ptr), value :: grid, context
                integer(c_int), value :: semiring
                character(kind=c_char), intent(in) :: path(*)
                type(tropic_mpi_matrix) :: matrix
                integer(c_int64_t), optional :: nan_count
            end function
        end interface
        status = c_read(grid, context, trim(path)//c_null_char, semiring, matrix, nan_count)
    end function

    ! Converts to the array's type; NaN becomes the semiring's zero.
    integer function read_npy_array(grid, path, semiring, matrix, descriptor) result(status)
        type(c_ptr), intent(in) :: grid
        character(*), intent(in) :: path
        class(*), target, intent(inout) :: matrix(:, :)
        integer, intent(in) :: semiring, descriptor(9)
        status = read_npy_view(grid, c_null_ptr, path, semiring, &
                               tropic_mpi_view(grid, matrix, descriptor))
    end function

    ! The C call, but for its path.
    integer function write_npy_view(grid, context, path, mode, matrix) result(status)
        type(c_ptr), intent(in) :: grid, context
        character(*), intent(in) :: path
        integer, intent(in) :: mode
        type(tropic_mpi_matrix) :: matrix
        interface
            integer(c_int) function c_write(grid, context, path, mode, matrix) &
                bind(c, name="tropic_mpi_write_npy")
                import
                type(c_ptr), value :: grid, context
                character(kind=c_char), intent(in) :: path(*)
                integer(c_int), value :: mode
                type(tropic_mpi_matrix) :: matrix
            end function
        end interface
        status = c_write(grid, context, trim(path)//c_null_char, mode, matrix)
    end function

    ! Replaces the file only once the new one is complete.
    integer function write_npy_array(grid, path, matrix, descriptor) result(status)
        type(c_ptr), intent(in) :: grid
        character(*), intent(in) :: path
        class(*), target, intent(in) :: matrix(:, :)
        integer, intent(in) :: descriptor(9)
        status = write_npy_view(grid, c_null_ptr, path, TROPIC_MPI_REPLACE, &
                                tropic_mpi_view(grid, matrix, descriptor))
    end function

    integer function tropic_mpi_checkpoint_open(grid, directory, checkpoint) result(status)
        type(c_ptr), intent(in) :: grid
        character(*), intent(in) :: directory
        type(c_ptr), intent(out) :: checkpoint
        interface
            integer(c_int) function c_open(grid, directory, checkpoint) &
                bind(c, name="tropic_mpi_checkpoint_open")
                import
                type(c_ptr), value :: grid
                character(kind=c_char), intent(in) :: directory(*)
                type(c_ptr) :: checkpoint
            end function
        end interface
        checkpoint = c_null_ptr
        status = c_open(grid, trim(directory)//c_null_char, checkpoint)
    end function

    ! `matrix` is a tropic_mpi_view of the weights, and `first_pivot` that of the closure's options.
    integer function tropic_mpi_checkpoint_load(checkpoint, semiring, matrix, first_pivot, &
                                                context) result(status)
        type(c_ptr), intent(in) :: checkpoint
        integer, intent(in) :: semiring
        type(tropic_mpi_matrix) :: matrix
        integer(c_int64_t), intent(inout) :: first_pivot
        type(c_ptr), optional, intent(in) :: context
        interface
            integer(c_int) function c_load(checkpoint, context, semiring, matrix, first_pivot) &
                bind(c, name="tropic_mpi_checkpoint_load")
                import
                type(c_ptr), value :: checkpoint, context
                integer(c_int), value :: semiring
                type(tropic_mpi_matrix) :: matrix
                integer(c_int64_t) :: first_pivot
            end function
        end interface
        status = c_load(checkpoint, context_or_null(context), semiring, matrix, first_pivot)
    end function

    integer function tropic_mpi_checkpoint_save(checkpoint, matrix, pivots_done, context) &
        result(status)
        type(c_ptr), intent(in) :: checkpoint
        type(tropic_mpi_matrix) :: matrix
        integer(c_int64_t), intent(in) :: pivots_done
        type(c_ptr), optional, intent(in) :: context
        interface
            integer(c_int) function c_save(checkpoint, context, matrix, pivots_done) &
                bind(c, name="tropic_mpi_checkpoint_save")
                import
                type(c_ptr), value :: checkpoint, context
                type(tropic_mpi_matrix) :: matrix
                integer(c_int64_t), value :: pivots_done
            end function
        end interface
        status = c_save(checkpoint, context_or_null(context), matrix, pivots_done)
    end function
end module
