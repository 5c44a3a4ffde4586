/*
 * Sums an array over several hosts, inside the switches, and checks every number.
 *
 *     cc -o all_reduce all_reduce.c $(pkg-config --cflags --libs ibemu)
 *     for rank in 0 1 2 3; do ibemu exec h$((4 * rank + 1)) -- ./all_reduce $rank 4 & done; wait
 */
#include <err.h>
#include <ibemu/reduce.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	COUNT = 1 << 18,
	ROUNDS = 4,
};

static int64_t numbers[COUNT];

static void sum_and_check(struct ibemu_reduce_group *group, int64_t rank, int64_t size, int round)
{
	for (int64_t i = 0; i < COUNT; i++)
		numbers[i] = rank * i + round;
	if (ibemu_reduce_all(group, numbers, numbers, COUNT, IBEMU_REDUCE_INT64, IBEMU_REDUCE_SUM))
		errx(1, "%s", ibemu_reduce_error());
	for (int64_t i = 0; i < COUNT; i++)
		if (numbers[i] != size * (size - 1) / 2 * i + size * round)
			errx(1, "sum %lld is wrong", (long long)i);
}

int main(int argc, char **argv)
{
	struct ibemu_reduce_group *group;

	if (argc != 3)
		errx(2, "give this member's rank, from 0, and the number of members");

	unsigned rank = (unsigned)strtoul(argv[1], NULL, 10);
	unsigned size = (unsigned)strtoul(argv[2], NULL, 10);

	if (ibemu_reduce_join(&group, "example", rank, size, NULL))
		errx(1, "%s", ibemu_reduce_error());
	for (int round = 0; round < ROUNDS; round++)
		sum_and_check(group, rank, size, round);
	ibemu_reduce_leave(group);
	printf("rank %u of %u: %d sums are exact\n", rank, size, ROUNDS * COUNT);
	return 0;
}
