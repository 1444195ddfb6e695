pool: planned
tier: gold
max: 20
factor: 200%
ownHPA: false
