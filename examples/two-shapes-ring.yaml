# The hosts of two-shapes.yaml on its ring, for `ibemu patch load`.
ibemu: 1
switches:
  ring[1-4]: {ports: 3}
hosts:
  h[1-4]:
links:
  - h[1-4] -- ring[1-4]:1
  - ring[1-4]:2 -- ring[2-4,1]:3
