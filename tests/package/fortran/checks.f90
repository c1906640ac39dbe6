! Assertions, and the min-plus product in Fortran's own terms.
module checks
    use tropic
    implicit none

contains

    subroutine expect(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (.not. holds) error stop "failed: "//what
    end subroutine

    subroutine expect_ok(status)
        integer, intent(in) :: status
        if (status /= TROPIC_OK) error stop tropic_last_error()
    end subroutine

    subroutine expect_refusal(status, text)
        integer, intent(in) :: status
        character(*), intent(in) :: text
        call expect(status == TROPIC_INVALID_ARGUMENT, "a refusal with "//text)
        call expect(index(tropic_last_error(), text) > 0, text//" in "//tropic_last_error())
    end subroutine

    ! Small whole numbers with many ties.
    function sample(rows, cols) result(values)
        integer, intent(in) :: rows, cols
        integer :: values(rows, cols), i
        values = reshape([(modulo(i * i + 3 * i + rows, 11), i = 1, rows * cols)], [rows, cols])
    end function

    function min_plus(a, b) result(c)
        integer, intent(in) :: a(:, :), b(:, :)
        integer :: c(size(a, 1), size(b, 2)), i, j
        c = reshape([((minval(a(i, :) + b(:, j)), i = 1, size(a, 1)), j = 1, size(b, 2))], shape(c))
    end function

    function winners(a, b) result(k)
        integer, intent(in) :: a(:, :), b(:, :)
        integer :: k(size(a, 1), size(b, 2)), i, j
        k = reshape([((minloc(a(i, :) + b(:, j), 1), i = 1, size(a, 1)), j = 1, size(b, 2))], &
                    shape(k))
    end function

end module
