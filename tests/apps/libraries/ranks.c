// Two ranks that make each kind of MPI call whose arguments are recorded, some with arguments that are not in use.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int count, char** words) {
  static double sent[1000], received[2000];
  int rank = 0;
  MPI_Status status;
  MPI_Request request;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    for (int round = 0; round < 5; ++round) MPI_Send(sent, 100, MPI_DOUBLE, 1, 42, MPI_COMM_WORLD);
    MPI_Isend(sent, 3, MPI_INT, 1, 7, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else {
    for (int round = 0; round < 5; ++round)
      MPI_Recv(received, 1000, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(received, 10, MPI_INT, 0, 7, MPI_COMM_WORLD, &status);
    printf("from %d with tag %d\n", status.MPI_SOURCE, status.MPI_TAG);
  }
  MPI_Sendrecv(sent, 4, MPI_DOUBLE, 1 - rank, 1, received, 4, MPI_DOUBLE, 1 - rank, 1, MPI_COMM_WORLD, &status);
  MPI_Bcast(sent, 10, MPI_DOUBLE, 1, MPI_COMM_WORLD);
  MPI_Gather(rank == 0 ? MPI_IN_PLACE : sent, 6, rank == 0 ? MPI_DATATYPE_NULL : MPI_INT, received, 6,
             rank == 0 ? MPI_INT : MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
  MPI_Scatter(sent, 5, rank == 0 ? MPI_INT : MPI_DATATYPE_NULL, received, 5, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  if (MPI_Ssend(sent, 1, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_WORLD) == MPI_SUCCESS) puts("no error");
  // The first rank spends each step waiting for the second.
  for (int step = 0; step < 20; ++step) {
    if (rank == 1) usleep(10000);
    MPI_Allreduce(sent, received, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  MPI_Finalize();
}
