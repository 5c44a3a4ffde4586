vm_sources += files('agents.c', 'device.c', 'receive.c', 'send.c')
