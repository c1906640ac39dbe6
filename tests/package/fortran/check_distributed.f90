module stopping
    use tropic_mpi
    implicit none
    integer(c_int64_t), volatile :: pivots_done = 0
contains
    integer(c_int) function stop_at_once(phase, done, total, user_data) bind(c)
        integer(c_int), value :: phase
        integer(c_int64_t), value :: done, total
        type(c_ptr), value :: user_data
        pivots_done = done
        stop_at_once = merge(1, 0, phase == TROPIC_PHASE_PIVOTS .and. done < total &
                             .and. .not. c_associated(user_data))
    end function
end module

program check_distributed
    use mpi
    use checks
    use stopping
    use tropic_mpi
    implicit none
    type(c_ptr) :: grid
    type(tropic_mpi_grid_info) :: info
    integer :: provided, error

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, error)
    call expect_refusal(tropic_mpi_grid_create(MPI_COMM_WORLD, grid, 5, 7), "5")
    call expect_ok(tropic_mpi_grid_create(MPI_COMM_WORLD, grid, order=TROPIC_COL_MAJOR))
    info = tropic_mpi_grid_describe(grid)
    call expect(info%rank == info%row + info%col * info%rows, "the grid's order")
    call check_product(23, 17, 31)
    call check_product(2, 1, 3)
    call check_closures()
    call check_checkpoints()
    call check_own_parts()
    call check_job()
    call tropic_mpi_grid_destroy(grid)
    call MPI_Finalize(error)

contains

    ! Uneven blocks from the grid's last row, as descinit might describe them.
    function descriptor_of(rows, cols) result(descriptor)
        integer, intent(in) :: rows, cols
        integer :: descriptor(9)
        descriptor = [1, 0, rows, cols, 4, 3, info%rows - 1, 0, 0]
        descriptor(9) = tropic_mpi_local_rows(grid, descriptor) + 2
    end function

    ! This rank's blocks, with -7 in the rows up to the leading dimension.
    function blocks_of(whole, descriptor) result(local)
        integer, intent(in) :: whole(:, :), descriptor(9)
        integer, allocatable :: local(:, :)
        integer :: i, j
        allocate (local(descriptor(9), tropic_mpi_local_cols(grid, descriptor)), source=-7)
        do j = 1, size(local, 2)
            do i = 1, tropic_mpi_local_rows(grid, descriptor)
                local(i, j) = whole(tropic_mpi_global_row(grid, descriptor, i), &
                                    tropic_mpi_global_col(grid, descriptor, j))
            end do
        end do
    end function

    ! Every run starts again from the weights, takes a step or two, and saves.
    subroutine check_checkpoints()
        integer, parameter :: n = 30
        integer :: weights(n, n), closed(n, n), descriptor(9), status, runs
        integer, allocatable, target :: local(:, :)
        type(tropic_closure_options) :: options
        type(tropic_mpi_matrix) :: matrix
        type(c_ptr) :: checkpoint
        weights = 1 + abs(sample(n, n))
        closed = weights
        call expect_ok(tropic_closure(TROPIC_MIN_PLUS, closed))
        descriptor = [1, 0, n, n, 4, 4, info%rows - 1, 0, 0]
        descriptor(9) = tropic_mpi_local_rows(grid, descriptor) + 2
        allocate (local, source=blocks_of(weights, descriptor))
        matrix = tropic_mpi_view(grid, local, descriptor)
        options%block = 3
        options%progress = c_funloc(stop_at_once)
        do runs = 1, n
            local(:, :) = blocks_of(weights, descriptor)
            call expect_ok(tropic_mpi_checkpoint_open(grid, "saved ", checkpoint))
            call expect_ok(tropic_mpi_checkpoint_load(checkpoint, TROPIC_MIN_PLUS, matrix, &
                                                      options%first_pivot))
            call expect(options%first_pivot == pivots_done, "the pivots that were saved")
            status = tropic_mpi_closure(grid, c_null_ptr, TROPIC_MIN_PLUS, matrix, options)
            if (status /= TROPIC_STOPPED) exit
            call expect_ok(tropic_mpi_checkpoint_save(checkpoint, matrix, pivots_done))
            call tropic_mpi_checkpoint_close(checkpoint)
        end do
        call expect_ok(status)
        call expect_ok(tropic_mpi_checkpoint_discard(checkpoint))
        call tropic_mpi_checkpoint_close(checkpoint)
        call expect(runs > 3 .and. all(local == blocks_of(closed, descriptor)), "a resumed closure")
    end subroutine

    subroutine check_product(m, n, k)
        integer, intent(in) :: m, n, k
        integer :: a(m, k), b(k, n), whole(m, n), desc_a(9), desc_b(9), desc_c(9)
        integer, allocatable :: local_b(:, :), c(:, :), witness(:, :)
        a = sample(m, k)
        b = sample(k, n)
        whole = 0
        desc_a = descriptor_of(k, m)
        desc_b = tropic_mpi_descriptor(grid, k, n, block=5)
        desc_c = descriptor_of(m, n)
        allocate (local_b, source=blocks_of(0 * b, desc_b))
        allocate (c, witness, source=blocks_of(whole, desc_c))
        call expect_ok(tropic_mpi_scatter(grid, 0, b, local_b, desc_b))
        call expect_ok(tropic_mpi_gemm(grid, TROPIC_MIN_PLUS, blocks_of(transpose(a), desc_a), &
                                       desc_a, local_b, desc_b, c, desc_c, TROPIC_TRANS, &
                                       witness=witness))
        call expect(all(c == blocks_of(min_plus(a, b), desc_c)), "a distributed product")
        call expect(all(witness == blocks_of(winners(a, b), desc_c)), "its witnesses")

        call expect_ok(tropic_mpi_write_npy(grid, "product.npy  ", c, desc_c))
        call expect_ok(tropic_mpi_read_npy(grid, "product.npy", TROPIC_MIN_PLUS, witness, desc_c))
        call expect_ok(tropic_mpi_gather(grid, 0, witness, desc_c, whole))
        call expect(info%rank /= 0 .or. all(whole == min_plus(a, b)), "a file, read back")
        call expect_refusal(tropic_mpi_gather(grid, 0, c(1:0, :), desc_c, whole), "is 0 x")
    end subroutine

    ! A one-way ring whose edge from v weighs v. With six ranks, two own no vertex.
    subroutine check_own_parts()
        integer, parameter :: n = 4
        integer, allocatable :: own(:), next(:), x(:, :), y(:, :), k(:, :), d(:, :)
        integer, allocatable :: path(:), ring(:)
        real(c_double), allocatable :: hops(:, :, :)
        type(tropic_mpi_spmm_plan) :: plan
        type(tropic_solver) :: solver
        type(tropic_cycle_report) :: report
        type(tropic_pattern) :: pattern
        integer :: v, first
        first = n * info%rank / info%ranks + 1
        allocate (own, source=[(v, v = first, n * (info%rank + 1) / info%ranks)])
        next = modulo(own, n) + 1
        x = reshape([10 * own, -own], [size(own), 2])
        allocate (y, k, mold=x)
        pattern = tropic_csr([(v, v = 1, size(own) + 1)], next, n)
        call expect_ok(tropic_mpi_spmm_plan_create(grid, TROPIC_MAX_PLUS, pattern, own, size(own), &
                                                   plan, b_cols=2))
        call expect_ok(tropic_mpi_spmm(plan, own, x, y, witness=k))
        call expect(all(y(:, 1) == own + 10 * next .and. y(:, 2) == own - next), "a sparse step")
        call expect(all(k == spread(next, 2, 2)), "its witnesses")
        call expect_refusal(tropic_mpi_spmm(plan, real(own), x, y), "values")
        call tropic_mpi_spmm_plan_destroy(plan)

        allocate (d(1, size(own)), hops(1, size(own), 1))
        call expect_ok(tropic_mpi_solver_create(grid, TROPIC_MIN_PLUS, n, own, next, own, solver))
        call expect_ok(tropic_mpi_solver_table(grid, solver, d, [1], own, sums=hops, &
                                               along=spread(1d0 + 0 * own, 2, 1)))
        call expect(all(d(1, :) == own * (own - 1) / 2), "distances to this rank's vertices")
        call expect(all(nint(hops(1, :, 1)) == own - 1), "their sums")
        call expect_ok(tropic_mpi_solver_reweight(grid, solver, 2 * own))
        call expect_ok(tropic_solver_table(solver, d, [1], own))
        call expect(all(d(1, :) == own * (own - 1)), "new weights")
        call expect_ok(tropic_solver_path(solver, 4, 2, path))
        call expect(all(path == [4, 1, 2]), "a path")
        call expect_refusal(tropic_solver_reweight(solver, own), "distributed")
        call tropic_solver_destroy(solver)

        call expect_ok(tropic_mpi_cycle_mean(grid, TROPIC_MAX_PLUS, n, own, next, own, report, &
                                             tokens=modulo(own, 2), cycle=ring))
        call expect(report%numerator == 5 .and. sum(ring) == 10, "a cycle ratio")
    end subroutine

    ! The C calls alone, from a graph file to a result's file.
    subroutine check_job()
        type(tropic_mpi_apsp_options) :: job
        type(tropic_mpi_apsp_report) :: report
        type(tropic_npy) :: header
        integer :: unit
        if (info%rank == 0) then
            open (newunit=unit, file="chain.gr")
            write (unit, "(a)") "p sp 3 2", "a 1 2 5", "a 2 3 7"
            close (unit)
            call expect_ok(tropic_graph_read("chain.gr"//c_null_char, graph=job%graph))
        end if
        call expect_ok(tropic_mpi_output_open(grid, "chain.npy"//c_null_char, job%distances))
        call expect_ok(tropic_mpi_apsp(grid, c_null_ptr, TROPIC_MIN_PLUS, job, report))
        call expect(report%reachable_pairs == 6 .and. report%sum_low == 24, "a job's report")
        call expect_ok(tropic_npy_read_header("chain.npy"//c_null_char, header))
        call expect(header%rows == 3 .and. header%kind == ichar("i"), "its file")
        call tropic_mpi_output_close(job%distances)
        call tropic_graph_destroy(job%graph)
    end subroutine

    ! A one-way ring whose edges weigh 2.
    subroutine check_closures()
        integer, parameter :: n = 13
        integer :: from(n), whole(n, n), expected(n, n), before(n, n), desc(9), i, j, on_cycle
        integer, allocatable :: weights(:, :), d(:, :), p(:, :), rows(:, :), sources(:)
        from = [(i, i = 1, n)]
        expected = reshape([((2 * modulo(j - i, n), i = 1, n), j = 1, n)], [n, n])
        whole = merge(2, huge(0), expected == 2)
        before = merge(0, spread(cshift(from, -1), 1, n), expected == 0)
        desc = descriptor_of(n, n)
        allocate (weights, d, p, source=blocks_of(whole, desc))
        call expect_ok(tropic_mpi_closure(grid, TROPIC_MIN_PLUS, d, desc, p, weights))
        call expect(all(d == blocks_of(expected, desc)), "a distributed closure")
        call expect(all(p == blocks_of(before, desc)), "its predecessors")
        whole(7, 7) = -1
        d = blocks_of(whole, desc)
        call expect(tropic_mpi_closure(grid, TROPIC_MIN_PLUS, d, desc, cycle_vertex=on_cycle) == &
                    TROPIC_IMPROVING_CYCLE, "a negative cycle")
        call expect(on_cycle == 7, "its vertex")

        sources = from(n - info%rank:9:-2)
        allocate (rows(size(sources), n))
        call expect_ok(tropic_mpi_sparse_closure(grid, TROPIC_MIN_PLUS, from, cshift(from, 1), &
                                                 0 * from + 2, rows, sources, &
                                                 whole(:size(sources), :)))
        call expect(all(rows == expected(sources, :)), "rows of a sparse closure")
        call expect(all(whole(:size(sources), :) == before(sources, :)), "their predecessors")
        if (info%rank == 0) sources = [sources, 1]
        call expect_refusal(tropic_mpi_sparse_closure(grid, TROPIC_MIN_PLUS, from, from, from, &
                                                      rows, sources), "sources has size 4")
    end subroutine

end program
