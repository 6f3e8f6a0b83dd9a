/* Fast hashes for tables in memory. They are not stable between versions, so never store one. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	__uint128_t product = (__uint128_t)(hash ^ value ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(const void *data, size_t size)
{
	const char *at = data;
	uint64_t hash = size, word;

	for (; size >= sizeof(word); at += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = hash_mix(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | (uint8_t)at[size - 1];
	return hash_mix(hash, word);
}
