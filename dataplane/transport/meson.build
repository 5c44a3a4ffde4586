dataplane_sources += files(
  'answers.c',
  'attributes.c',
  'burst.c',
  'dma.c',
  'keys.c',
  'queue_pair.c',
  'receive_queue.c',
  'replies.c',
  'requests.c',
  'responder.c',
  'send_queue.c',
  'transport.c',
)
