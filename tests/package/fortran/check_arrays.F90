program check_arrays
    use checks
    implicit none
    integer :: a(7, 9), b(9, 5), c(7, 5)

    a = sample(7, 9)
    b = sample(9, 5)
    c = min_plus(a, b)
    call check_types()
    call check_sections()
    call check_options()
    call check_vectors()
    call check_views()
    call check_refusals()
    call check_closures()
    call check_cycle_means()
    call check_sparse()
    call check_batches()
    call check_solver()
    call check_c_calls()
#ifdef USE_CUDA
    call check_cuda()
#endif

contains

    subroutine check_cycle_means()
        integer, parameter :: from(4) = [1, 2, 3, 3], to(4) = [2, 3, 2, 3]
        integer, parameter :: minutes(4) = [1, 5, 4, 3]
        type(tropic_cycle_report) :: report
        integer, allocatable :: ring(:)
        real(c_double), allocatable :: vector(:), times(:)
        call expect_ok(tropic_cycle_mean(TROPIC_MAX_PLUS, 3, from, to, minutes, report, &
                                         cycle=ring, eigenvector=vector, cycle_times=times))
        call expect(report%numerator == 9 .and. report%denominator == 2, "a cycle mean")
        call expect(size(ring) == 2 .and. sum(ring) == 5, "its cycle")
        call expect(all(nint(2 * (vector - vector(3))) == [-6, 1, 0]), "its eigenvector")
        call expect(all(nint(2 * times) == 9), "its cycle times")
        call expect(tropic_cycle_mean(TROPIC_MAX_PLUS, 3, from, to, minutes, report, &
                                      tokens=[1, 1, 1, 0]) == TROPIC_DEADLOCK, "a deadlock")
        call expect(report%deadlock_vertex == 3, "a deadlock's vertex")
        call expect_ok(tropic_dense_cycle_mean(TROPIC_MAX_PLUS, reshape([2, 4, 5, 3], [2, 2]), &
                                               report, eigenvector=vector))
        call expect(report%numerator == 9 .and. nint(2 * (vector(1) - vector(2))) == 1, "a matrix")
        call expect_ok(tropic_dense_cycle_mean(TROPIC_MIN_PLUS, a(:2, :2) * 0 + 6, report, &
                                               reshape([1, 4, 1, 2], [2, 2])))
        call expect(report%numerator == 12 .and. report%denominator == 5, "its tokens")
        call expect_refusal(tropic_dense_cycle_mean(TROPIC_MAX_PLUS, a, report), "square")
    end subroutine

    ! The sparse matrix is a, without its entries below 5.
    subroutine check_sparse()
        integer :: dense(7, 9), offsets(8), sums(7, 5), witness(7, 5), latest(9, 5), x(9), y(7)
        integer :: i, j
        integer, allocatable :: indices(:), values(:)
        type(tropic_pattern) :: pattern, unset
        dense = merge(a, 1000, a >= 5)
        offsets = [(1 + count(a(:i, :) >= 5), i = 0, 7)]
        indices = [(pack([(j, j = 1, 9)], a(i, :) >= 5), i = 1, 7)]
        values = pack(transpose(a), transpose(a) >= 5)
        pattern = tropic_csr(offsets, indices, 9)
        call expect_ok(tropic_spmm(TROPIC_MIN_PLUS, pattern, values, b, sums, witness=witness))
        call expect(all(sums == min_plus(dense, b) .and. witness == winners(dense, b)), "spmm")
        y = 6
        call expect_ok(tropic_spmm(TROPIC_MIN_PLUS, pattern, values, b(:, 2), y, TROPIC_ACCUMULATE))
        call expect(all(y == min(6, sums(:, 2))), "sparse matrix by vector")

        call expect_ok(tropic_residuate(TROPIC_MAX_PLUS, a, c, latest))
        call expect(all(latest == min_plus(-transpose(a), c)), "residuation")
        call expect_ok(tropic_residuate(TROPIC_MAX_PLUS, a, c(:, 4), x))
        call expect(all(x == latest(:, 4)), "residuation of a vector")
        call expect_ok(tropic_sparse_residuate(TROPIC_MAX_PLUS, pattern, values, c, latest))
        call expect_ok(tropic_sparse_residuate(TROPIC_MAX_PLUS, pattern, values, c(:, 4), x))
        call expect(all(x == [(minval(c(:, 4) - a(:, j), a(:, j) >= 5), j = 1, 9)]) .and. &
                    all(x == latest(:, 4)), "sparse residuation")
        call expect_refusal(tropic_spmm(TROPIC_MIN_PLUS, pattern, values(2:), x, y), &
                            "values has size")
        call expect_refusal(tropic_spmm(TROPIC_MIN_PLUS, unset, values, x, y), "tropic_csr")
        call expect_refusal(tropic_spmm(TROPIC_MIN_PLUS, pattern, values(size(values):1:-1), x, &
                                        y), "contiguous")
    end subroutine

    subroutine check_batches()
        integer :: graphs(7, 7, 5), closed(7, 7, 5), before(7, 7, 3), alone(7, 7), p
        graphs = reshape([(sample(7, 7) + p, p = 1, 5)], shape(graphs))
        closed = graphs
        call expect_ok(tropic_closure(TROPIC_MIN_PLUS, closed(:, :, 5:3:-2), before(:, :, 3:2:-1)))
        call expect_ok(tropic_closure(TROPIC_MIN_PLUS, closed(:, :, 1:1), before(:, :, 1:1)))
        call expect_ok(tropic_closure(TROPIC_MIN_PLUS, closed(:, :, 1:0)))
        call expect(all(closed(:, :, 2::2) == graphs(:, :, 2::2)), "the matrices between")
        do p = 1, 5, 2
            alone = graphs(:, :, p)
            call expect_ok(tropic_closure(TROPIC_MIN_PLUS, alone))
            call expect(all(closed(:, :, p) == alone), "a batch of closures")
            associate (last => before(1, 6, (p + 1) / 2))
                call expect(alone(1, last) + graphs(last, 6, p) == alone(1, 6), "its predecessors")
            end associate
        end do
    end subroutine

    ! The way through the zone 2 is closed.
    subroutine check_solver()
        integer, parameter :: from(5) = [1, 2, 1, 3, 1], to(5) = [2, 3, 3, 4, 4]
        real(c_double), parameter :: tolls(5, 2) = reshape([1, 1, 10, 20, 5, 1, 1, 1, 1, 1], [5, 2])
        type(tropic_solver) :: solver
        integer :: table(2, 2), row(1, 4), origins(4), before(1, 4)
        integer, allocatable :: path(:)
        real(c_double) :: sums(2, 2, 2), figures(4, 3)
        call expect_ok(tropic_solver_create(TROPIC_MIN_PLUS, 4, from, to, [1, 2, 7, 1, 9], solver, &
                                            no_through=[2]))
        call expect_ok(tropic_solver_table(solver, table, [1, 2], [4, 3], along=tolls, sums=sums))
        call expect(all(table == reshape([8, 3, 7, 2], [2, 2])), "a table")
        call expect(all(nint(sums) == reshape([30, 21, 10, 1, 2, 2, 1, 1], [2, 2, 2])), "its sums")
        call expect_ok(tropic_solver_table(solver, row, [1], predecessors=before, cutoff=7d0))
        call expect(all(row(1, :) == [0, 1, 7, huge(0)]), "a cutoff")
        call expect(all(before(1, :) == [0, 1, 1, 0]), "its predecessors")
        call expect_ok(tropic_solver_table(solver, row, [3, 2], origins=origins))
        call expect(all(row(1, 2:) == [0, 0, 1]) .and. all(origins == [0, 2, 1, 1]), "the nearest")
        call expect_ok(tropic_solver_table(solver, per_source=figures))
        call expect(all(nint(figures(1, :)) == [4, 16, 8]), "figures for each source")
        call expect_ok(tropic_solver_path(solver, 1, 4, path))
        call expect(all(path == [1, 3, 4]), "a solver's path")
        call expect_refusal(tropic_solver_reweight(solver, [1.0, 1.0, 1.0, 1.0, 1.0]), "type")
        call expect_ok(tropic_solver_reweight(solver, [1, 2, 7, 1, 3]))
        call expect_ok(tropic_solver_path(solver, 1, 4, path))
        call expect(size(path) == 2, "new weights")
        call expect_refusal(tropic_solver_table(solver, table, [1, 2], [4]), "targets has size 1")
        call expect_refusal(tropic_solver_table(solver, table, [1, 2], [4, 3], along=tolls(2:, :), &
                                                sums=sums), "along has size 4")
        call tropic_solver_destroy(solver)
        call expect_refusal(tropic_solver_path(solver, 1, 4, path), "has not been created")
    end subroutine

    ! One of each kind: text, arrays, a struct by value, an optional argument, and an output struct.
    subroutine check_c_calls()
        integer(c_int64_t), parameter :: m = 7, n = 5, k = 9
        integer, target :: product(7, 5), copy(5, 7)
        integer(c_int32_t), target :: ends(2) = [0, 1]
        integer :: semiring
        type(c_ptr) :: solver
        type(tropic_solver_info) :: info
        call expect(tropic_string(tropic_semiring_name(TROPIC_MAX_MIN)) == "max-min", "a name")
        call expect(tropic_string(tropic_type_name(-1)) == "", "no name")
        call expect_ok(tropic_semiring_from_name("min-plus"//c_null_char, semiring))
        call expect_ok(tropic_igemm(c_null_ptr, semiring, TROPIC_COL_MAJOR, TROPIC_NO_TRANS, &
                                    TROPIC_NO_TRANS, m, n, k, a, m, b, k, TROPIC_OVERWRITE, &
                                    product, m))
        call expect_ok(tropic_copy(c_null_ptr, tropic_view_transposed(tropic_view(product)), &
                                   tropic_view(copy)))
        call expect(all(copy == transpose(c)), "the BLAS-shaped product")
        call expect_ok(tropic_solver_create(c_null_ptr, semiring, &
                                            tropic_edges(3, 1, c_loc(ends(1)), c_loc(ends(2))), &
                                            solver=solver))
        call expect_ok(tropic_solver_describe(solver, info))
        call expect(info%order_count + info%core_count == 3, "a solver's description")
        call tropic_solver_destroy(solver)
    end subroutine

    subroutine check_types()
        real(c_float) :: f32(7, 5)
        real(c_double) :: f64(7, 5)
        integer(c_int16_t) :: i16(7, 5)
        integer(c_int64_t) :: i64(7, 5)
        logical(c_bool) :: reached(7, 5)
        call expect_ok(tropic_gemm(TROPIC_MIN_PLUS, real(a, c_float), real(b, c_float), f32))
        call expect_ok(tropic_gemm(TROPIC_MIN_PLUS, real(a, c_double), real(b, c_double), f64))
        call expect_ok(tropic_gemm(TROPIC_MIN_PLUS, int(a, c_int16_t), int(b, c_int16_t), i16))
        call expect_ok(tropic_gemm(TROPIC_MIN_PLUS, int(a, c_int64_t), int(b, c_int64_t), i64))
        call expect(all(nint(f32) == c .and. nint(f64) == c .and. i16 == c .and. i64 == c), "types")
        call expect_ok(tropic_gemm(TROPIC_OR_AND, logical(a > 7, c_bool), logical(b > 7, c_bool), &
                                   reached))
        call expect(logical(all(reached .eqv. matmul(a > 7, b > 7))), "logicals")
    end subroutine

    subroutine check_sections()
        integer :: wide(0:13, -2:12), expected(0:13, -2:12), flipped(5, 7), witness(7, 5)
        wide = -1
        expected = -1
        expected(13:0:-2, ::3) = min_plus(a(:, 2:8:3), b(9:3:-3, :))
        call expect_ok(tropic_gemm(TROPIC_MIN_PLUS, a(:, 2:8:3), b(9:3:-3, :), wide(13:0:-2, ::3)))
        call expect(all(wide == expected), "sections")
        call expect_ok(tropic_gemm(TROPIC_MIN_PLUS, transpose(b), transpose(a), flipped))
        call expect(all(flipped == transpose(c)), "transposes")
        call expect_ok(tropic_gemm(TROPIC_MIN_PLUS, a(:, 1:0), b(1:0, :), wide(:6, :2), &
                                   witness=witness))
        call expect(all(wide(:6, :2) == huge(0)) .and. all(witness == 0), "an empty sum")
    end subroutine

    subroutine check_options()
        integer :: sums(7, 5), witness(7, 5), square(7, 7), cube(7, 7)
        real(c_double) :: counts(7, 5), twos(7, 9)
        type(c_ptr) :: context
        call expect_ok(tropic_context_create(2, context))
        twos = 2
        sums = 4
        counts = 0
        call expect_ok(tropic_gemm(TROPIC_MIN_PLUS, a, b, sums, TROPIC_ACCUMULATE, witness, &
                                   a_counts=twos, c_counts=counts, context=context))
        call expect(all(sums == min(c, 4)), "accumulating")
        call expect(any(c < 4) .and. any(c >= 4), "data on both sides of the old C")
        call expect(all(witness == merge(winners(a, b), 0, c < 4)), "witnesses")
        call expect(nint(sum(counts(:, 2))) == &
                    2 * count(a + spread(b(:, 2), 1, 7) == spread(sums(:, 2), 2, 9)), "counts")
        square = sample(7, 7)
        call expect_ok(tropic_power(TROPIC_MIN_PLUS, square, 3, cube, context))
        call expect(all(cube == min_plus(min_plus(square, square), square)), "a power")
        call tropic_context_destroy(context)
    end subroutine

    subroutine check_vectors()
        integer :: y(7), witness(7), rows(2, 5), expected(7, 5)
        expected = winners(a, b)
        call expect_ok(tropic_gemm(TROPIC_MIN_PLUS, a, b(:, 3), y, witness=witness))
        call expect(all(y == c(:, 3)) .and. all(witness == expected(:, 3)), "matrix by vector")
        call expect_ok(tropic_gemm(TROPIC_MIN_PLUS, transpose(b), a(4, :), rows(2, :)))
        call expect(all(rows(2, :) == c(4, :)), "vector by matrix")
    end subroutine

    subroutine check_views()
        integer, target :: left(7, 9, 2), right(9, 5), products(7, 5, 2)
        type(tropic_matrix) :: batch, results
        left = reshape([a, a + 1], shape(left))
        right = b
        batch = tropic_view(left(:, :, 1))
        results = tropic_view(products(:, :, 1))
        batch%batch = 2
        results%batch = 2
        batch%batch_stride = size(a)
        results%batch_stride = size(c)
        call expect_ok(tropic_gemm(c_null_ptr, TROPIC_MIN_PLUS, batch, tropic_view(right), &
                                   TROPIC_OVERWRITE, results, tropic_gemm_options()))
        call expect(all(products(:, :, 1) == c .and. products(:, :, 2) == c + 1), "a batch")
    end subroutine

    subroutine check_refusals()
        integer :: untouched(7, 5), witness(7, 5)
        untouched = 99
        witness = 99
        call expect_refusal(tropic_gemm(TROPIC_MIN_PLUS, a, a, untouched, witness=witness), &
                            "b is 7 x 9")
        call expect_refusal(tropic_gemm(TROPIC_MIN_PLUS, real(a), b, untouched), "a has type f32")
        call expect_refusal(tropic_gemm(TROPIC_MIN_PLUS, cmplx(a), b, untouched), "a has type -1")
        call expect_refusal(tropic_sparse_closure(TROPIC_MIN_PLUS, [1, 2], [2, 3], [1], &
                                                  untouched), "weights has size 1, but from has 2")
        call expect_refusal(tropic_sparse_closure(TROPIC_MIN_PLUS, [1], [2], [1], untouched, [1]), &
                            "sources has size 1")
        call expect(all(untouched == 99) .and. all(witness == 99), "outputs after refusals")
    end subroutine

    subroutine check_closures()
        integer, parameter :: from(4) = [1, 2, 1, 3], to(4) = [2, 3, 3, 4]
        integer, parameter :: lengths(4) = [1, 2, 7, 1]
        integer :: weights(4, 4), distances(4, 4), predecessors(4, 4), edge, on_cycle
        integer, allocatable :: path(:)
        real :: rows(2, 4), spaced(8)
        call expect_ok(tropic_fill_zero(TROPIC_MIN_PLUS, weights))
        do edge = 1, size(from)
            weights(from(edge), to(edge)) = lengths(edge)
        end do
        distances = weights
        call expect_ok(tropic_closure(TROPIC_MIN_PLUS, distances, predecessors, weights, on_cycle))
        call expect(all(distances(1, :) == [0, 1, 3, 4]) .and. on_cycle == 0, "distances")
        call expect(all(predecessors(2, :) == [0, 0, 2, 3]), "predecessors")
        call expect_ok(tropic_path(predecessors(1, :), 1, 4, path))
        call expect(all(path == [1, 2, 3, 4]), "a path")
        call expect_ok(tropic_path(predecessors(4, :), 4, 1, path))
        call expect(size(path) == 0, "no path")

        spaced(::2) = lengths
        call expect_ok(tropic_sparse_closure(TROPIC_MIN_PLUS, from, to, spaced(::2), rows, [2, 1], &
                                             predecessors(:2, :)))
        call expect(all(nint(rows(2, :)) == [0, 1, 3, 4]) .and. rows(1, 1) > huge(0.0), "rows")
        call expect(all(predecessors(1, :) == [0, 0, 2, 3]), "predecessors of rows")

        weights(4, 4) = -1
        call expect(tropic_closure(TROPIC_MIN_PLUS, weights, cycle_vertex=on_cycle) == &
                    TROPIC_IMPROVING_CYCLE, "a negative cycle")
        call expect(on_cycle == 4, "its vertex")
    end subroutine

#ifdef USE_CUDA
    subroutine check_cuda()
        type(c_ptr) :: context
        integer :: status, product(7, 5)
        status = tropic_cuda_context_create(tropic_cuda_options(), context)
        if (any(status == [TROPIC_NO_DRIVER, TROPIC_DRIVER_TOO_OLD, TROPIC_NO_DEVICE])) then
            print "(2a)", "CUDA links, but its product is skipped: ", tropic_last_error()
            return
        end if
        call expect_ok(status)
        call expect_ok(tropic_gemm(TROPIC_MIN_PLUS, a, b, product, context=context))
        call expect(all(product == c), "a product on the GPU")
        call tropic_context_destroy(context)
    end subroutine
#endif

end program
