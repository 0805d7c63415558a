! Each routine does one kind of input or output, or of work that is none.
! Prints the seconds that each spent in input and output, by the program's own clock.
module kinds_of_io
  use iso_fortran_env, only: int64, real64
  implicit none
  integer, parameter :: n = 400
  real(real64) :: a(n, n) = 1.5d0, b(n, n) = 0.25d0
  real(real64), parameter :: enough = 0.3d0
contains
  real(real64) function now()
    integer(int64) :: ticks, rate
    call system_clock(ticks, rate)
    now = real(ticks, real64) / rate
  end function

  subroutine write_reals()
    integer :: k
    rewind (10)
    do k = 1, 20000
      write (10, '(3es24.15)') 1.5d0, 0.1d0, dble(k)
    end do
  end subroutine

  subroutine read_reals()
    integer :: k
    rewind (10)
    do k = 1, 20000
      read (10, *) a(1:3, 1)
    end do
  end subroutine

  subroutine write_integers()
    integer :: i, k
    rewind (11)
    do k = 1, 2000
      write (11, '(50i9)') (i * k, i = 1, 50)
    end do
  end subroutine

  subroutine unformatted()
    integer :: k
    rewind (12)
    do k = 1, n
      write (12) k, a(:, k), a(k, :)
    end do
    flush (12)
    rewind (12)
    do k = 1, n
      read (12) b(1, 1), b(:, k)
    end do
    b = 0.25d0
  end subroutine

  subroutine open_and_close()
    integer :: k
    do k = 1, 200
      open (13, file='opened.txt')
      close (13)
    end do
  end subroutine

  subroutine multiply()
    b = matmul(a, a)
  end subroutine

  subroutine measure(name, work, share)
    character(*), intent(in) :: name
    integer, intent(in) :: share
    procedure(multiply) :: work
    real(real64) :: start
    start = now()
    do while (now() - start < enough)
      call work()
    end do
    print '(a, 1x, f8.6)', name, share * (now() - start)
  end subroutine
end module

program file_io
  use kinds_of_io
  open (10, status='scratch')
  open (11, status='scratch')
  open (12, status='scratch', form='unformatted')
  call measure('write_reals', write_reals, 1)
  call measure('read_reals', read_reals, 1)
  call measure('write_integers', write_integers, 1)
  call measure('unformatted', unformatted, 1)
  call measure('open_and_close', open_and_close, 1)
  call measure('multiply', multiply, 0)
end program
