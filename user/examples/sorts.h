/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Six sorts of values from 0 to 255. sorting.c includes this once for each
 * width, with VALUE as the type and NAME() to keep the names apart.
 */

static void NAME(bubble)(void *array, size_t count)
{
	VALUE *values = array;

	/* All beyond the last swap of a pass is in place. */
	while (count > 1) {
		size_t last_swap = 0;

		for (size_t i = 1; i < count; i++) {
			VALUE left = values[i - 1];

			if (left > values[i]) {
				values[i - 1] = values[i];
				values[i] = left;
				last_swap = i;
			}
		}
		count = last_swap;
	}
}

static void NAME(insertion)(void *array, size_t count)
{
	VALUE *values = array;

	for (size_t i = 1; i < count; i++) {
		VALUE value = values[i];
		size_t gap = i;

		for (; gap && values[gap - 1] > value; gap--)
			values[gap] = values[gap - 1];
		values[gap] = value;
	}
}

/* Hoare's partition stops at equal values, so their many copies split evenly. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void NAME(quick)(void *array, size_t count)
{
	VALUE *values = array, pivot, swapped;
	size_t low = 0, high = count - 1;

	if (count < 2)
		return;
	for (pivot = values[high / 2];; low++, high--) {
		while (values[low] < pivot)
			low++;
		while (values[high] > pivot)
			high--;
		if (low >= high)
			break;
		swapped = values[low];
		values[low] = values[high];
		values[high] = swapped;
	}
	NAME(quick)(values, high + 1);
	NAME(quick)(values + high + 1, count - high - 1);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void NAME(merge)(void *array, size_t count)
{
	static VALUE left[MOST_VALUES / 2];
	VALUE *values = array;
	size_t half = count / 2;

	if (count < 2)
		return;
	NAME(merge)(values, half);
	NAME(merge)(values + half, count - half);
	memcpy(left, values, half * sizeof(*values));
	for (size_t i = 0, j = half, out = 0; i < half; out++)
		values[out] = j < count && values[j] < left[i] ? values[j++] :
								 left[i++];
}

static int NAME(compare)(const void *a, const void *b)
{
	const VALUE *first = a, *second = b;

	return (*first > *second) - (*first < *second);
}

static void NAME(library)(void *array, size_t count)
{
	qsort(array, count, sizeof(VALUE), NAME(compare));
}

static void NAME(counting)(void *array, size_t count)
{
	size_t copies[256] = { 0 };
	VALUE *values = array;

	for (size_t i = 0; i < count; i++)
		copies[values[i]]++;
	for (int value = 0; value < 256; value++)
		for (size_t i = 0; i < copies[value]; i++)
			*values++ = value;
}

static void NAME(widen)(void *array, const uint8_t *bytes, size_t count)
{
	VALUE *values = array;

	for (size_t i = 0; i < count; i++)
		values[i] = bytes[i];
}

static const struct width NAME(width) = {
	.bytes = sizeof(VALUE),
	.widen = NAME(widen),
	.sorts = { NAME(bubble), NAME(insertion), NAME(quick), NAME(merge),
		   NAME(library), NAME(counting) },
};

#undef VALUE
#undef NAME
