#include "dataplane/reduce/arithmetic.h"

#include <math.h>
#include <string.h>

static_assert(__BYTE_ORDER == __LITTLE_ENDIAN, "numbers travel as they lie in memory");

/* A fixed number of bytes at a time is what lets the compiler use vectors. */
enum {
	STRIDE = 64
};

typedef void combine_fn(uint8_t *restrict into, const uint8_t *restrict from, unsigned size);

#define COMBINER(name, type, expression) \
	static inline void name##_one(uint8_t *restrict into, const uint8_t *restrict from) \
	{ \
		type a, b; \
\
		memcpy(&a, into, sizeof(a)); \
		memcpy(&b, from, sizeof(b)); \
		a = (expression); \
		memcpy(into, &a, sizeof(a)); \
	} \
	static void name(uint8_t *restrict into, const uint8_t *restrict from, unsigned size) \
	{ \
		for (; size >= STRIDE; size -= STRIDE, into += STRIDE, from += STRIDE) \
			for (size_t at = 0; at < STRIDE; at += sizeof(type)) \
				name##_one(into + at, from + at); \
		for (size_t at = 0; at < size; at += sizeof(type)) \
			name##_one(into + at, from + at); \
	}

COMBINER(sum_int32, uint32_t, a + b)
COMBINER(min_int32, int32_t, b < a ? b : a)
COMBINER(max_int32, int32_t, b > a ? b : a)
COMBINER(sum_int64, uint64_t, a + b)
COMBINER(min_int64, int64_t, b < a ? b : a)
COMBINER(max_int64, int64_t, b > a ? b : a)
COMBINER(sum_float32, float, a + b)
COMBINER(min_float32, float, b < a || isnan(b) ? b : a)
COMBINER(max_float32, float, b > a || isnan(b) ? b : a)
COMBINER(sum_float64, double, a + b)
COMBINER(min_float64, double, b < a || isnan(b) ? b : a)
COMBINER(max_float64, double, b > a || isnan(b) ? b : a)

void reduce_combine(enum reduce_type type, enum reduce_operation operation, uint8_t *into,
		    const uint8_t *from, unsigned size)
{
	static combine_fn *const combiners[REDUCE_TYPES][REDUCE_OPERATIONS] = {
		[REDUCE_INT32] = { sum_int32, min_int32, max_int32 },
		[REDUCE_INT64] = { sum_int64, min_int64, max_int64 },
		[REDUCE_FLOAT32] = { sum_float32, min_float32, max_float32 },
		[REDUCE_FLOAT64] = { sum_float64, min_float64, max_float64 },
	};

	combiners[type][operation](into, from, size);
}
