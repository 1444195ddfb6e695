# A Prometheus rule file. The chart makes a PrometheusRule of it.
# An alert about a tenant's object has that object's namespace, for Alertmanager to route by.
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
        expr: max by (intent_namespace, intent, limited_by) (headroom_scaleintent_replicas_short) > 0
        for: 30m
        labels: {severity: warning, namespace: "{{ $labels.intent_namespace }}"}
        annotations:
          summary: "{{ $labels.intent_namespace }}/{{ $labels.intent }} falls {{ $value }} replicas short of its max, limited by {{ $labels.limited_by }}."
      - alert: HeadroomPoolNearMax
        # A pool whose min is its max is meant to be there.
        expr: >-
          max by (pool) (headroom_pool_nodes{count="total"}) / max by (pool) (headroom_pool_nodes{count="max"}) >= 0.9
          unless max by (pool) (headroom_pool_nodes{count="min"}) >= max by (pool) (headroom_pool_nodes{count="max"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Pool {{ $labels.pool }} is at {{ $value | humanizePercentage }} of its max. Run "kubectl headroom what-if --at-max" for the max that it needs.
      - alert: HeadroomEventDoesNotFit
        # The phase is left out, so that the alert goes on firing when the event starts.
        expr: max by (event_namespace, event) (headroom_scaleevent_verdict{verdict="DoesNotFit"}) == 1
        for: 10m
        labels: {severity: warning, namespace: "{{ $labels.event_namespace }}"}
        annotations:
          summary: The event {{ $labels.event }} does not fit. Run "kubectl headroom what-if --event {{ $labels.event }} -n {{ $labels.event_namespace }}" for the remedies.
      - alert: HeadroomPeakDoesNotFit
        expr: max(headroom_standing_pods_short{question="Peak"}) and max(headroom_standing_verdict{question="Peak",verdict="DoesNotFit"}) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: With every workload at its max, {{ $value }} pods find no place. Run "kubectl headroom what-if --at-max" for the remedies.
      - alert: HeadroomZoneLossDoesNotFit
        expr: max(headroom_standing_pods_short{question="ZoneLoss"}) and max(headroom_standing_verdict{question="ZoneLoss",verdict="DoesNotFit"}) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: If the worst zone is lost, {{ $value }} pods find no place. Run "kubectl headroom what-if --lose zone=each" for the remedies.
      - alert: HeadroomIntentsStayUnknown
        expr: max(headroom_intents{verdict="Unknown"}) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Headroom cannot tell whether {{ $value }} workloads reach their max. Run "kubectl headroom" for what it could not check.
      - alert: HeadroomEventStaysUnknown
        expr: max by (event_namespace, event) (headroom_scaleevent_verdict{verdict="Unknown"}) == 1
        for: 1h
        labels: {severity: warning, namespace: "{{ $labels.event_namespace }}"}
        annotations:
          summary: Headroom cannot tell whether the event {{ $labels.event }} fits. Run "kubectl headroom what-if --event {{ $labels.event }} -n {{ $labels.event_namespace }}" for what it could not check.
      - alert: HeadroomStandingAnswerStaysUnknown
        expr: max by (question) (headroom_standing_verdict{verdict="Unknown"}) == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: The standing answer {{ $labels.question }} is Unknown, so its alert cannot fire. Run "kubectl headroom" for what was not checked.
      - alert: HeadroomCloudNotReady
        # The reason is left out, so that one fault after another keeps it firing. One tenant's Service can cause BalancersFailing.
        expr: max(headroom_cloud_fault{reason!="BalancersFailing"}) == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The cloud's controllers cannot do their work. Run "kubectl headroom doctor".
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
