- name: least-waste
  flags: ["--expander=least-waste"]
  want:
    'nodepools/capped {.status.scaleUp.nodesNeeded}': "1"
    'nodepools/cheap {.status.scaleUp.nodesNeeded}': "0"
    'nodepools/snug {.status.scaleUp.nodesNeeded}': "2"
    'nodepools/vast {.status.scaleUp.nodesNeeded}': "0"
- name: price
  flags: ["--expander=price"]
  want:
    'nodepools/capped {.status.scaleUp.nodesNeeded}': "0"
    'nodepools/cheap {.status.scaleUp.nodesNeeded}': "2"
    'nodepools/snug {.status.scaleUp.nodesNeeded}': "0"
    'nodepools/vast {.status.scaleUp.nodesNeeded}': "0"
- name: least-nodes
  flags: ["--expander=least-nodes"]
  want:
    'nodepools/capped {.status.scaleUp.nodesNeeded}': "1"
    'nodepools/cheap {.status.scaleUp.nodesNeeded}': "1"
    'nodepools/snug {.status.scaleUp.nodesNeeded}': "0"
    'nodepools/vast {.status.scaleUp.nodesNeeded}': "0"
- name: most-pods,least-nodes
  flags: ["--expander=most-pods,least-nodes"]
  want:
    'nodepools/capped {.status.scaleUp.nodesNeeded}': "0"
    'nodepools/cheap {.status.scaleUp.nodesNeeded}': "0"
    'nodepools/snug {.status.scaleUp.nodesNeeded}': "0"
    'nodepools/vast {.status.scaleUp.nodesNeeded}': "1"
- name: most-pods,least-waste
  flags: ["--expander=most-pods,least-waste"]
  want:
    'nodepools/capped {.status.scaleUp.nodesNeeded}': "0"
    'nodepools/cheap {.status.scaleUp.nodesNeeded}': "0"
    'nodepools/snug {.status.scaleUp.nodesNeeded}': "4"
    'nodepools/vast {.status.scaleUp.nodesNeeded}': "0"
- name: priority,least-waste
  flags: ["--expander=priority,least-waste"]
  want:
    'nodepools/capped {.status.scaleUp.nodesNeeded}': "0"
    'nodepools/cheap {.status.scaleUp.nodesNeeded}': "0"
    'nodepools/snug {.status.scaleUp.nodesNeeded}': "0"
    'nodepools/vast {.status.scaleUp.nodesNeeded}': "1"
