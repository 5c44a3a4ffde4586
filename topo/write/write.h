/*
 * A topology as the text of a file. The same topology always gives the same text. Each writer adds
 * to `losses` a sentence, which the array comes to own, for what its format cannot hold.
 */
#pragma once

#include "topo/model.h"

typedef char *topo_writer(const struct topo *topo, GPtrArray *losses);

/* Holds everything but given routes. */
topo_writer topo_write_yaml;
/* As ibnetdiscover prints it, which is also what ibsim loads. */
topo_writer topo_write_dump;
/* topology.conf, for Slurm's tree plugin. */
topo_writer topo_write_slurm;
/* For Graphviz. */
topo_writer topo_write_dot;
