# A Prometheus rule file. For the Prometheus Operator, put "groups" under a PrometheusRule's spec.
groups:
  - name: headroom
    rules:
      - alert: HeadroomPodRangeRunningOut
        # Ranges back each other up, so it goes by their sum.
        expr: sum(max by (range) (headroom_range_nodes_left)) < 0.1 * sum(max by (pool) (headroom_pool_nodes{count="total"}))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Only {{ $value }} more nodes can get a pod range. Declare an IPAMRange, or remove nodes.
      - alert: HeadroomNodesWithoutPodRange
        expr: max by (range) (headroom_range_nodes_pending) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} nodes wait for a block of {{ $labels.range }}, and cannot start pods."
      - alert: HeadroomMaxDoesNotFit
        expr: max by (namespace, intent, limited_by) (headroom_intent_replicas_short) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.intent }} falls {{ $value }} replicas short of its max, limited by {{ $labels.limited_by }}."
      - alert: HeadroomStale
        expr: max(headroom_stale) > 0 or max(headroom_plan_age_seconds) > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Headroom's answers are out of date. Run "kubectl headroom doctor".
      - alert: HeadroomHasNoLeader
        expr: absent(headroom_leader == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Headroom replica leads, so no namespace can finish deleting. Run "kubectl headroom doctor".
