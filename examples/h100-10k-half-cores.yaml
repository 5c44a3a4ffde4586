# h100-10k with half of each plane's cores taken out, which makes its core tier 2:1.
# Core group g is the g-th core of every plane, so these are groups 5 to 8.
#
#   ibemu sim examples/h100-10k-half-cores.yaml --acceptance
ibemu: 1
from: h100-10k
remove:
  - core[129-256]
