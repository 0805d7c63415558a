! gfortran gives none of these calls its own line. Each is marked with how often it runs.
module halo
  use mpi
  implicit none
  integer, volatile :: work = 0
contains
  subroutine exchange(step)
    integer :: step, all, error, i

    all = MPI_COMM_WORLD
    call mpi_barrier(all, error) ! times 12
    if (step > 2) work = work + 1
    if (step > 1) then
      work = work + 2
      call mpi_barrier(all, error) ! times 11
      work = work + 3
    end if
    do i = 1, step
      call mpi_barrier(all, error) ! times 78
      work = work + i
    end do
    if (step > 9) return
    call mpi_barrier(all, & ! times 9
                     error)
    if (step > 3) work = work + 4
  end subroutine

  subroutine twice(step)
    integer :: step, all, error, i

    all = MPI_COMM_WORLD
    do i = 1, 2 * step
      call mpi_barrier(all, error) ! times 156
      call mpi_barrier(all, error) ! times 156
    end do
  end subroutine
end module

program waits
  use halo
  implicit none
  integer :: step, error

  call mpi_init(error)
  do step = 1, 12
    call exchange(step)
    call twice(step)
  end do
  call mpi_finalize(error)
end program
