control_sources += files(
  'inquiry.c',
  'sighting.c',
  'snapshot.c',
  'story.c',
  'vitals.c',
  'why_cabling.c',
  'why_congestion.c',
  'why_deadlock.c',
  'why_equipment.c',
  'why_losses.c',
)
