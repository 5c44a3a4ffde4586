/*
 * The two checksums of a packet, both sent least significant byte first. `packet` runs from the
 * LRH through the VCRC, and is long enough for the headers that its LRH announces.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The ICRC's arithmetic alone, which is zlib's crc32(): it starts from 0, and can go on. */
uint32_t icrc_extend(uint32_t crc, const uint8_t *bytes, size_t size);

/* The invariant CRC goes from end to end, so it leaves out what a switch or router may change. */
void icrc_write(uint8_t *packet, size_t size);
bool icrc_is_valid(const uint8_t *packet, size_t size);

/* The variant CRC covers every byte before it, for one link. It also ends flow-control packets. */
void vcrc_write(uint8_t *packet, size_t size);
bool vcrc_is_valid(const uint8_t *packet, size_t size);
