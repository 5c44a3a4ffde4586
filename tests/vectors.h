/* Packets captured from real InfiniBand hardware: the LRH through the VCRC, in hexadecimal. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define VECTOR_RC_ACK "00020004000700011140ffff0087040800d40a551f000001a80355503081"

#define VECTOR_ARP_REPLY \
	"00020004001700016440ffff00000405000d43bc00000b1b00000404080600000020080014040002" \
	"80000404fe800000000000000002c9020020b4dd0a00003a80000405fe800000000000000002c902" \
	"0024f6360a00012206e87bdb685c"

#define VECTOR_ARP_REQUEST \
	"0003c000002100046000000000541b00fe800000000000000002c9020024f636ff12401bffff0000" \
	"00000000ffffffff6440ffff00ffffff000020af00000b1b00000405080600000020080014040001" \
	"80000405fe800000000000000002c9020024f6360a00012200000000000000000000000000000000" \
	"000000000a00003abd6bd6a88883"

/* A RoCEv2 congestion notification from a ConnectX-4: the IP header through the ICRC. */
#define VECTOR_ROCEV2_CNP \
	"45c2003c718c4000401191610a0011010a001201000012b7002800008100ffff4000011800000000" \
	"0000000000000000000000000000000082fd002a"

/* Returns the number of bytes. */
static inline size_t vector_decode(uint8_t *bytes, const char *hex)
{
	size_t size = 0;

	for (; hex[0]; hex += 2)
		bytes[size++] =
			(uint8_t)(g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1]));
	return size;
}
