! A circular railway as a max-plus system, with the stations shared among the MPI ranks. A train
! leaves a station once it has arrived from the one before, a headway after the last departure, and
! at every tenth station only after a branch line's connection. So x(round + 1) = A x(round).
! The program finds the period and the bottleneck, and then follows a delay through the timetable.
program timetable
    use mpi_f08
    use tropic_mpi
    implicit none
    integer, parameter :: stations = 120, headway = 4, slack = 1, delay = 30
    integer, allocatable :: own(:), offsets(:), station(:), waits_for(:), bottleneck(:)
    real(c_double), allocatable :: minutes(:), schedule(:), planned(:), x(:), next(:)
    type(c_ptr) :: grid
    type(tropic_cycle_report) :: report
    type(tropic_mpi_spmm_plan) :: plan
    integer :: rank, ranks, provided, i, round, late, most_late

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    call check(tropic_mpi_grid_create(MPI_COMM_WORLD, grid))

    ! This rank's rows of A, with global station numbers.
    own = [(i, i = stations * rank / ranks + 1, stations * (rank + 1) / ranks)]
    allocate (station(0), waits_for(0), minutes(0))
    offsets = [1]
    do i = 1, size(own)
        call link(own(i), own(i), headway)
        call link(own(i), modulo(own(i) - 2, stations) + 1, 2 + modulo(own(i)**2, 13))
        if (modulo(own(i), 10) == 0) call link(own(i), modulo(own(i) + 2, stations) + 1, 9)
        offsets = [offsets, size(station) + 1]
    end do

    call check(tropic_mpi_cycle_mean(grid, TROPIC_MAX_PLUS, stations, station, waits_for, minutes, &
                                     report, cycle=bottleneck, eigenvector=schedule))
    if (rank == 0) print "(a, f0.2, a, *(1x, i0))", "trains can run every ", report%value, &
        " minutes; the bottleneck is stations", cshift(bottleneck, minloc(bottleneck, 1) - 1)

    ! The eigenvector is a timetable, here with some slack. No train leaves before its time.
    call check(tropic_mpi_spmm_plan_create(grid, TROPIC_MAX_PLUS, &
                                           tropic_csr(offsets, waits_for, stations), minutes, &
                                           size(own), plan))
    planned = schedule(own)
    x = planned + merge(delay, 0, own == minval(bottleneck))
    most_late = 0
    do round = 1, 1000
        planned = planned + report%value + slack
        next = planned
        call check(tropic_mpi_spmm(plan, minutes, x, next, TROPIC_ACCUMULATE))
        x = next
        call MPI_Allreduce(count(x > planned), late, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
        most_late = max(most_late, late)
        if (late == 0) exit
    end do
    if (rank == 0) print "(3(a, i0), a)", "a delay of ", delay, " minutes there makes up to ", &
        most_late, " trains late, and is gone after ", round, " rounds"

    call tropic_mpi_spmm_plan_destroy(plan)
    call tropic_mpi_grid_destroy(grid)
    call MPI_Finalize()

contains

    subroutine link(later, earlier, time)
        integer, intent(in) :: later, earlier, time
        station = [station, later]
        waits_for = [waits_for, earlier]
        minutes = [minutes, real(time, c_double)]
    end subroutine

    subroutine check(status)
        integer, intent(in) :: status
        if (status /= TROPIC_OK) error stop tropic_last_error()
    end subroutine

end program
