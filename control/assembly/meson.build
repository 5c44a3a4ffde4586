control_sources += files(
  'cable_fault.c',
  'cable_rate.c',
  'ethernet.c',
  'ethernet_report.c',
  'ethernet_routes.c',
  'fault_settings.c',
  'filter_names.c',
  'managers.c',
  'networks.c',
  'nodes.c',
  'partition.c',
  'virtual_fabric.c',
)
