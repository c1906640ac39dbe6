! Tropic across MPI ranks, for Fortran 2018. Compile this file after tropic.f90, whose names it
! passes on, and link the mpi component.
!
! A distributed matrix is this rank's local array and a ScaLAPACK descriptor. The array's own shape
! stands in for the descriptor's leading dimension, and it may be larger than this rank's blocks.
! Indices, witnesses and predecessors count from 1, with 0 for none; ranks count from 0, as in MPI.
!
! A call on a tropic_mpi_matrix is the C call of that name, and counts from 0. <tropic/mpi.h> gives
! the rules for both. All calls are collective but those marked "local".
module tropic_mpi
    use mpi_f08, only: MPI_Comm
    use tropic
    implicit none

    enum, bind(c)
        enumerator :: TROPIC_MPI_REPLACE = 0, TROPIC_MPI_IN_PLACE = 1
        enumerator :: TROPIC_MPI_AUTO = 0, TROPIC_MPI_KEEP_C = 1, TROPIC_MPI_KEEP_A = 2
        enumerator :: TROPIC_MPI_KEEP_B = 3, TROPIC_MPI_LAYERS = 4
        enumerator :: TROPIC_MPI_TRANSPORT_HOST = 0, TROPIC_MPI_TRANSPORT_MPI = 1
        enumerator :: TROPIC_MPI_TRANSPORT_NCCL = 2
    end enum

    type, bind(c) :: tropic_mpi_grid_info
        integer(c_int) :: rows, cols, row, col, rank, ranks
        integer(c_int) :: node_rank, node_ranks, threads, idle_cpus, device_buffers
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

    interface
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
        integer(c_int) function tropic_mpi_checkpoint_discard(checkpoint) bind(c)
            import
            type(c_ptr), value :: checkpoint
        end function
        ! Local.
        subroutine tropic_mpi_checkpoint_close(checkpoint) bind(c)
            import
            type(c_ptr), value :: checkpoint
        end subroutine
    end interface

    ! Takes a communicator from `mpi_f08` or from `mpi`.
    interface tropic_mpi_grid_create
        module procedure grid_from_object, grid_from_handle
    end interface

    interface tropic_mpi_gemm
        module procedure gemm_arrays
        integer(c_int) function tropic_mpi_gemm(grid, context, semiring, trans_a, trans_b, a, b, &
                                                mode, c, options) bind(c)
            import
            type(c_ptr), value :: grid, context
            integer(c_int), value :: semiring, trans_a, trans_b, mode
            type(tropic_mpi_matrix) :: a, b, c
            type(tropic_mpi_gemm_options) :: options
        end function
    end interface

    interface tropic_mpi_closure
        module procedure closure_array
        integer(c_int) function tropic_mpi_closure(grid, context, semiring, matrix, options) bind(c)
            import
            type(c_ptr), value :: grid, context
            integer(c_int), value :: semiring
            type(tropic_mpi_matrix) :: matrix
            type(tropic_closure_options) :: options
        end function
    end interface

    interface tropic_mpi_sparse_closure
        module procedure sparse_closure_arrays
        integer(c_int) function tropic_mpi_sparse_closure(grid, context, semiring, edges, &
                                                          distances, options) bind(c)
            import
            type(c_ptr), value :: grid, context
            integer(c_int), value :: semiring
            type(tropic_edges) :: edges
            type(tropic_matrix) :: distances
            type(tropic_closure_options) :: options
        end function
    end interface

    private :: MPI_Comm, grid_from_object, grid_from_handle, gemm_arrays, closure_array
    private :: sparse_closure_arrays, given_or, context_or_null, layout_of, count_from_one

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
        interface
            integer(c_int) function c_create(comm, rows, cols, order, grid) &
                bind(c, name="tropic_mpi_grid_create_fortran")
                import
                integer(c_int), value :: comm, rows, cols, order
                type(c_ptr), intent(inout) :: grid
            end function
        end interface
        grid = c_null_ptr
        status = c_create(comm, given_or(rows, 0), given_or(cols, 0), &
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
        info = tropic_mpi_grid_info(-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1)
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
        interface
            type(tropic_mpi_layout) function c_default(grid, rows, cols) &
                bind(c, name="tropic_mpi_default_layout")
                import
                type(c_ptr), value :: grid
                integer(c_int64_t), value :: rows, cols
            end function
        end interface
        layout = c_default(grid, int(rows, c_int64_t), int(cols, c_int64_t))
        descriptor = [1, -1, rows, cols, given_or(block, int(layout%row_block)), &
                      given_or(block, int(layout%col_block)), 0, 0, 1]
        descriptor(9) = max(1, tropic_mpi_local_rows(grid, descriptor))
    end function

    ! The next four are local, and give less than 0, or an index of 0, for an invalid argument.

    integer function tropic_mpi_local_rows(grid, descriptor) result(rows)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: descriptor(9)
        interface
            integer(c_int64_t) function c_rows(grid, layout) bind(c, name="tropic_mpi_local_rows")
                import
                type(c_ptr), value :: grid
                type(tropic_mpi_layout), intent(in) :: layout
            end function
        end interface
        rows = int(c_rows(grid, layout_of(descriptor)))
    end function

    integer function tropic_mpi_local_cols(grid, descriptor) result(cols)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: descriptor(9)
        interface
            integer(c_int64_t) function c_cols(grid, layout) bind(c, name="tropic_mpi_local_cols")
                import
                type(c_ptr), value :: grid
                type(tropic_mpi_layout), intent(in) :: layout
            end function
        end interface
        cols = int(c_cols(grid, layout_of(descriptor)))
    end function

    integer function tropic_mpi_global_row(grid, descriptor, local_row) result(row)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: descriptor(9), local_row
        interface
            integer(c_int64_t) function c_row(grid, layout, local_row) &
                bind(c, name="tropic_mpi_global_row")
                import
                type(c_ptr), value :: grid
                type(tropic_mpi_layout), intent(in) :: layout
                integer(c_int64_t), value :: local_row
            end function
        end interface
        row = int(c_row(grid, layout_of(descriptor), local_row - 1_c_int64_t)) + 1
    end function

    integer function tropic_mpi_global_col(grid, descriptor, local_col) result(col)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: descriptor(9), local_col
        interface
            integer(c_int64_t) function c_col(grid, layout, local_col) &
                bind(c, name="tropic_mpi_global_col")
                import
                type(c_ptr), value :: grid
                type(tropic_mpi_layout), intent(in) :: layout
                integer(c_int64_t), value :: local_col
            end function
        end interface
        col = int(c_col(grid, layout_of(descriptor), local_col - 1_c_int64_t)) + 1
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
        type(tropic_internal_sparse), target :: arguments
        status = arguments%prepare(from, to, weights, shape(distances), sources, predecessors)
        status = tropic_mpi_agree(grid, status)
        if (status == TROPIC_OK) &
            status = tropic_mpi_sparse_closure(grid, context_or_null(context), semiring, &
                                               arguments%edges, tropic_view(distances), &
                                               arguments%options)
        if (status == TROPIC_OK .and. present(predecessors)) predecessors = predecessors + 1
        if (present(cycle_vertex)) cycle_vertex = int(arguments%on_cycle) + 1
    end function

    ! Only `root` reads `whole`; other ranks may pass an empty array.
    integer function tropic_mpi_scatter(grid, root, whole, to, descriptor) result(status)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: root, descriptor(9)
        class(*), target, intent(in) :: whole(:, :)
        class(*), target, intent(inout) :: to(:, :)
        interface
            integer(c_int) function c_scatter(grid, context, root, whole, to) &
                bind(c, name="tropic_mpi_scatter")
                import
                type(c_ptr), value :: grid, context
                integer(c_int), value :: root
                type(tropic_matrix) :: whole
                type(tropic_mpi_matrix) :: to
            end function
        end interface
        status = c_scatter(grid, c_null_ptr, root, tropic_view(whole), &
                           tropic_mpi_view(grid, to, descriptor))
    end function

    ! Only `root` writes `whole`; other ranks may pass an empty array.
    integer function tropic_mpi_gather(grid, root, from, descriptor, whole) result(status)
        type(c_ptr), intent(in) :: grid
        integer, intent(in) :: root, descriptor(9)
        class(*), target, intent(in) :: from(:, :)
        class(*), target, intent(inout) :: whole(:, :)
        interface
            integer(c_int) function c_gather(grid, context, root, from, whole) &
                bind(c, name="tropic_mpi_gather")
                import
                type(c_ptr), value :: grid, context
                integer(c_int), value :: root
                type(tropic_mpi_matrix) :: from
                type(tropic_matrix) :: whole
            end function
        end interface
        status = c_gather(grid, c_null_ptr, root, tropic_mpi_view(grid, from, descriptor), &
                          tropic_view(whole))
    end function

    ! Converts to the array's type; NaN becomes the semiring's zero.
    integer function tropic_mpi_read_npy(grid, path, semiring, matrix, descriptor) result(status)
        type(c_ptr), intent(in) :: grid
        character(*), intent(in) :: path
        class(*), target, intent(inout) :: matrix(:, :)
        integer, intent(in) :: semiring, descriptor(9)
        interface
            integer(c_int) function c_read(grid, context, path, semiring, matrix, nan_count) &
                bind(c, name="tropic_mpi_read_npy")
                import
                type(c_ptr), value :: grid, context, nan_count
                integer(c_int), value :: semiring
                character(kind=c_char), intent(in) :: path(*)
                type(tropic_mpi_matrix) :: matrix
            end function
        end interface
        status = c_read(grid, c_null_ptr, trim(path)//c_null_char, semiring, &
                        tropic_mpi_view(grid, matrix, descriptor), c_null_ptr)
    end function

    ! Replaces the file only once the new one is complete.
    integer function tropic_mpi_write_npy(grid, path, matrix, descriptor) result(status)
        type(c_ptr), intent(in) :: grid
        character(*), intent(in) :: path
        class(*), target, intent(in) :: matrix(:, :)
        integer, intent(in) :: descriptor(9)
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
        status = c_write(grid, c_null_ptr, trim(path)//c_null_char, TROPIC_MPI_REPLACE, &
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
