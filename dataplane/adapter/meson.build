dataplane_sources += files(
  'adapter.c',
  'mad.c',
  'mad_send.c',
  'qp.c',
  'receive.c',
  'rmpp_receive.c',
  'rmpp_send.c',
  'sa_client.c',
  'scouting.c',
  'send.c',
  'ud.c',
)
