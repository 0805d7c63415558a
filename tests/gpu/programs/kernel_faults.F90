! One kernel for each fault that advise looks for inside kernels. -DMENDED follows the advice.
module faults
  implicit none
  integer, parameter :: n = 4096, levels = 200
contains
  subroutine sound(a, b)
    real(8) :: a(n, n), b(n, n)
    integer :: i, j
    !$acc parallel loop collapse(2) present(a, b)
    do j = 1, n
      do i = 1, n
        b(i, j) = a(i, j) + 1
      end do
    end do
  end subroutine

  subroutine strided(a, b)
    real(8) :: a(n, n), b(n, n)
    integer :: i, j
#ifdef MENDED
    !$acc parallel loop collapse(2) present(a, b)
    do j = 1, n
      do i = 1, n
        b(i, j) = a(i, j) + 2
      end do
    end do
#else
    !$acc parallel loop collapse(2) present(a, b)
    do i = 1, n
      do j = 1, n
        b(i, j) = a(i, j) + 2
      end do
    end do
#endif
  end subroutine

  subroutine one_lane(a, b)
    real(8) :: a(n, n), b(n, n)
    integer :: i, j
#ifdef MENDED
    !$acc parallel loop gang present(a, b)
    do j = 1, n
      !$acc loop vector
      do i = 1, n
        b(i, j) = a(i, j) + 3
      end do
    end do
#else
    !$acc parallel loop gang present(a, b)
    do j = 1, n
      !$acc loop seq
      do i = 1, n
        b(i, j) = a(i, j) + 3
      end do
    end do
#endif
  end subroutine

  subroutine eight_gangs(a, b)
    real(8) :: a(n * n), b(n * n)
    integer :: i
#ifdef MENDED
    !$acc parallel loop gang vector present(a, b)
#else
    !$acc parallel loop gang vector num_gangs(8) present(a, b)
#endif
    do i = 1, n * n
      b(i) = a(i) + 4
    end do
  end subroutine

  real(8) function crowded_sum(a) result(total)
    real(8) :: a(n * n), partial
    integer :: i
    partial = 0
#ifdef MENDED
    !$acc parallel loop gang worker vector num_gangs(132) num_workers(16) reduction(+:partial) present(a)
#else
    !$acc parallel loop reduction(+:partial) present(a)
#endif
    do i = 1, n * n
      partial = partial + a(i)
    end do
    total = partial
  end function

  subroutine spilling(a, b, top)
    real(8) :: a(n * n), b(n * n), column(levels), x
    integer, value :: top
    integer :: i, k
    !$acc parallel loop gang vector private(column, x) present(a, b)
    do i = 1, n * n / 16
      x = 0
#ifdef MENDED
      do k = top, 1, -1
        x = x / 2 + a(i) * k
      end do
#else
      do k = 1, top
        column(k) = a(i) * k
      end do
      do k = top, 1, -1
        x = x / 2 + column(k)
      end do
#endif
      b(i) = x
    end do
  end subroutine
end module

program kernel_faults
  use faults
  implicit none
  real(8), allocatable :: a(:, :), b(:, :)
  real(8) :: total
  integer :: step

  allocate (a(n, n), b(n, n), source=1d0)
  !$acc data copyin(a) create(b)
  do step = 1, 20
    call sound(a, b)
    call strided(a, b)
    call one_lane(a, b)
    call eight_gangs(a, b)
    total = crowded_sum(a)
    call spilling(a, b, levels - command_argument_count())
  end do
  !$acc update host(b(1:1, 1:1))
  !$acc end data
  print '(a, 2(1x, f0.1))', 'result', total, b(1, 1)
end program
