/*
 * An MPI job: all-reduce and all-to-all, from one number up to a large message, with every result
 * checked on every rank.
 *
 *     mpicc -o collectives collectives.c
 *     ibemu mpirun ./collectives
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int rank, rank_count;

static long *numbers(long count)
{
	long *memory = calloc(count, sizeof(*memory));

	if (!memory)
		MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
	return memory;
}

/* Each returns how many of this rank's results are wrong. */
static long all_reduce(int count)
{
	long *own = numbers(count), *sums = numbers(count), wrong = 0;
	long sum_of_factors = (long)rank_count * (rank_count + 1) / 2;

	for (long i = 0; i < count; i++)
		own[i] = (rank + 1) * (i + 1);
	MPI_Allreduce(own, sums, count, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
	for (long i = 0; i < count; i++)
		wrong += sums[i] != sum_of_factors * (i + 1);
	free(own);
	free(sums);
	return wrong;
}

/* No two numbers of an exchange are the same. */
static long number_for(int from, int to, long index)
{
	return (index * rank_count + from) * rank_count + to + 1;
}

static long all_to_all(int count)
{
	long total = (long)count * rank_count, wrong = 0;
	long *sent = numbers(total), *received = numbers(total);

	for (long i = 0; i < total; i++)
		sent[i] = number_for(rank, (int)(i / count), i % count);
	MPI_Alltoall(sent, count, MPI_LONG, received, count, MPI_LONG, MPI_COMM_WORLD);
	for (long i = 0; i < total; i++)
		wrong += received[i] != number_for((int)(i / count), rank, i % count);
	free(sent);
	free(received);
	return wrong;
}

static long run(const char *name, long (*collective)(int count), int count)
{
	double start_s = MPI_Wtime();
	long wrong = collective(count);

	MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
	if (rank == 0)
		printf("%s of %6zu bytes on %d ranks: %ld wrong, %.1f ms\n", name,
		       count * sizeof(long), rank_count, wrong, 1000 * (MPI_Wtime() - start_s));
	return wrong;
}

int main(int argc, char **argv)
{
	long wrong = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
	for (int count = 1; count <= 1 << 15; count <<= 5) {
		wrong += run("all-reduce", all_reduce, count);
		wrong += run("all-to-all", all_to_all, count);
	}
	MPI_Finalize();
	return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
