# Four hosts on a tree, and a ring that they can move to: see docs/recabling.md.
ibemu: 1
from: leaf-spine:leaves=2,spines=2,hosts=2
switches:
  ring[1-4]: {ports: 3}
