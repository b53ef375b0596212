! Two ranks in Fortran. The test chooses between the modules mpi and mpi_f08.
program ranks
  use MODULE
  implicit none
  integer :: rank, error, round
  double precision :: values(100) = 0
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do round = 1, 3
    if (rank == 0) call MPI_Send(values, 100, MPI_DOUBLE_PRECISION, 1, 42, MPI_COMM_WORLD, error)
    if (rank == 1) call MPI_Recv(values, 100, MPI_DOUBLE_PRECISION, 0, 42, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  end do
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program
