! Host code of several shapes. `nests NAME` runs one, and prints the CPU time of its parts.
module physics
  implicit none
  integer, parameter :: levels = 60, width = 32
contains
  subroutine column(t, q)
    real(8) :: t(width, levels), q(width, levels)
    integer :: i, k

    do k = 2, levels
      do i = 1, width ! across the columns
        q(i, k) = exp(-t(i, k)) + q(i, k - 1) / 2
      end do
    end do
    do k = levels - 1, 1, -1
      do i = 1, width
        t(i, k) = sqrt(q(i, k) + t(i, k + 1))
      end do
    end do
  end subroutine

  subroutine touch(x, n)
    integer :: n
    real(8) :: x(n)

    x(1) = x(n) + 1
  end subroutine

  subroutine touch_in_place(x)
    real(8) :: x(:)

    x = sqrt(x + 1)
  end subroutine

  subroutine hand_on(y)
    real(8) :: y(:)

    call touch(y, size(y)) ! assumed shape
  end subroutine
end module

program nests
  use physics
  implicit none
  integer, parameter :: n = 500
  real(8), allocatable :: u(:, :), v(:, :), t(:, :, :), q(:, :, :)
  real(8) :: change, began, ended, spent(2)
  character(20) :: name
  integer :: step, i, j, b

  allocate (u(n, n), v(n, n), t(width, levels, 100), q(width, levels, 100), source=1d0)
  call get_command_argument(1, name)
  spent = 0
  select case (name)
  case ('grid')
    do step = 1, 80
      call cpu_time(began)
      do j = 2, n - 1 ! the stencil
        do i = 2, n - 1
          v(i, j) = sin(u(i - 1, j) + u(i + 1, j)) + cos(u(i, j - 1) + u(i, j + 1))
        end do
      end do
      call cpu_time(ended)
      spent(1) = spent(1) + ended - began
      change = 0
      do j = 1, n ! the norm
        do i = 1, n
          change = max(change, abs(atan(v(i, j) - u(i, j))) ** 2.5d0)
        end do
      end do
      u = tanh(v) + change ! the whole array
    end do
  case ('columns')
    do step = 1, 100
      do b = 1, size(t, 3) ! the blocks
        call column(t(:, :, b), q(:, :, b))
      end do
    end do
  case ('recurrence')
    do step = 1, 8000
      do i = 2, n ! the recurrence
        u(i, 1) = sin(u(i - 1, 1)) + step
      end do
    end do
  case ('copies')
    do step = 1, 600
      call touch(u(1:n:2, :), n * n / 2) ! strided
      call touch(u + v, n * n) ! expression
      call touch_in_place(v(1, :))
    end do
  case ('handed-on')
    deallocate (u)
    allocate (u(2, n * n), source=1d0)
    do step = 1, 800
      call hand_on(u(1, :))
    end do
  end select
  print '(a, f10.6, es10.2)', 'stencil ', spent(1), sum(u) + sum(t)
end program
