! A max-plus event simulation of a circular railway, across MPI ranks.
! A train leaves a station once it has arrived from the one before, and a headway after the last
! departure. So x(round + 1) = A x(round) in max-plus. Column s of x is a scenario in which the
! first train at station s is half an hour late.
program timetable
    use mpi_f08
    use tropic_mpi
    implicit none
    integer, parameter :: stations = 120, rounds = 50
    real(c_double), parameter :: headway = 4, delay = 30
    real(c_double), allocatable :: a(:, :), x(:, :), next(:, :), whole(:, :)
    type(c_ptr) :: grid
    integer :: layout(9), rank, provided, i, j, from, to, round

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call check(tropic_mpi_grid_create(MPI_COMM_WORLD, grid))
    layout = tropic_mpi_descriptor(grid, stations, stations)
    allocate (a(tropic_mpi_local_rows(grid, layout), tropic_mpi_local_cols(grid, layout)))
    allocate (x, next, mold=a)

    call check(tropic_fill_zero(TROPIC_MAX_PLUS, a))
    do j = 1, size(a, 2)
        from = tropic_mpi_global_col(grid, layout, j)
        do i = 1, size(a, 1)
            to = tropic_mpi_global_row(grid, layout, i)
            if (to == from) a(i, j) = headway
            if (to == modulo(from, stations) + 1) a(i, j) = travel_time(to)
            x(i, j) = merge(delay, 0.0_c_double, to == from)
        end do
    end do

    do round = 1, rounds
        call check(tropic_mpi_gemm(grid, TROPIC_MAX_PLUS, a, layout, x, layout, next, layout))
        x = next
    end do

    allocate (whole(merge(stations, 0, rank == 0), stations))
    call check(tropic_mpi_gather(grid, 0, x, layout, whole))
    if (rank == 0) then
        print "(a, i0, a, i0)", "after ", rounds, " rounds the last train leaves at minute ", &
            nint(maxval(whole))
        print "(a, i0)", "the worst place for a delay is station ", maxloc(sum(whole, 1))
    end if
    call tropic_mpi_grid_destroy(grid)
    call MPI_Finalize()

contains

    real(c_double) function travel_time(station)
        integer, intent(in) :: station
        travel_time = 2 + modulo(station**2, 13)
    end function

    subroutine check(status)
        integer, intent(in) :: status
        if (status /= TROPIC_OK) error stop tropic_last_error()
    end subroutine

end program
