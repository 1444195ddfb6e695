# For "promtool test rules". A case with no exp_alerts says that the alert does not fire.
rule_files: [../../../artifacts/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: pools
    interval: 1m
    input_series:
      - {series: 'headroom_pool_nodes{pool="near",count="total"}', values: 9x40}
      - {series: 'headroom_pool_nodes{pool="near",count="min"}', values: 1x40}
      - {series: 'headroom_pool_nodes{pool="near",count="max"}', values: 10x20 20x19}
      - {series: 'headroom_pool_nodes{pool="roomy",count="total"}', values: 8x40}
      - {series: 'headroom_pool_nodes{pool="roomy",count="max"}', values: 10x40}
      - {series: 'headroom_pool_nodes{pool="fixed",count="total"}', values: 3x40}
      - {series: 'headroom_pool_nodes{pool="fixed",count="min"}', values: 3x40}
      - {series: 'headroom_pool_nodes{pool="fixed",count="max"}', values: 3x40}
      - {series: 'headroom_pool_nodes{pool="off",count="total"}', values: 0x40}
      - {series: 'headroom_pool_nodes{pool="off",count="max"}', values: 0x40}
      - {series: 'headroom_pool_nodes{pool="unbounded",count="total"}', values: 50x40}
    alert_rule_test:
      - {eval_time: 14m, alertname: HeadroomPoolNearMax}
      - {eval_time: 22m, alertname: HeadroomPoolNearMax}
      - eval_time: 16m
        alertname: HeadroomPoolNearMax
        exp_alerts:
          - exp_labels: {severity: warning, pool: near}
            exp_annotations:
              summary: Pool near is at 90% of its max. Run "kubectl headroom what-if --at-max" for the max that it needs.

  - name: pod ranges
    interval: 1m
    input_series:
      - {series: 'headroom_pool_nodes{pool="web",count="total"}', values: 100x40}
      - {series: 'headroom_range_nodes_left{range="default"}', values: 0x40}
      - {series: 'headroom_range_nodes_left{range="extra"}', values: 9x20 10x19}
      - {series: 'headroom_range_nodes_pending{range="default"}', values: 2x10 0x29}
    alert_rule_test:
      - {eval_time: 22m, alertname: HeadroomPodRangeRunningOut}
      - {eval_time: 12m, alertname: HeadroomNodesWithoutPodRange}
      - eval_time: 16m
        alertname: HeadroomPodRangeRunningOut
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Only 9 more nodes can get a pod range. Declare an IPAMRange, or remove nodes.
      - eval_time: 6m
        alertname: HeadroomNodesWithoutPodRange
        exp_alerts:
          - exp_labels: {severity: critical, range: default}
            exp_annotations:
              summary: 2 nodes wait for a block of default, and cannot start pods.

  - name: an intent, across a failover and with a target's labels
    interval: 1m
    input_series:
      - {series: 'headroom_scaleintent_replicas_short{namespace="headroom-system",pod="a",intent_namespace="shop",intent="web",limited_by="cpu"}', values: 5x15 stale}
      - {series: 'headroom_scaleintent_replicas_short{namespace="headroom-system",pod="b",intent_namespace="shop",intent="web",limited_by="cpu"}', values: _x16 5x30}
    alert_rule_test:
      - {eval_time: 29m, alertname: HeadroomMaxDoesNotFit}
      - eval_time: 31m
        alertname: HeadroomMaxDoesNotFit
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, intent_namespace: shop, intent: web, limited_by: cpu}
            exp_annotations:
              summary: shop/web falls 5 replicas short of its max, limited by cpu.

  - name: events, one of which starts after 20 minutes and fits after 40
    interval: 1m
    input_series:
      - {series: 'headroom_scaleevent_verdict{namespace="headroom-system",event_namespace="shop",event="sale",phase="Booked",verdict="DoesNotFit"}', values: 1x19 stale}
      - {series: 'headroom_scaleevent_verdict{namespace="headroom-system",event_namespace="shop",event="sale",phase="Active",verdict="DoesNotFit"}', values: _x20 1x19 stale}
      - {series: 'headroom_scaleevent_verdict{namespace="headroom-system",event_namespace="shop",event="sale",phase="Active",verdict="FitsWithGrowth"}', values: _x40 1x30}
      - {series: 'headroom_scaleevent_verdict{namespace="headroom-system",event_namespace="shop",event="launch",phase="Booked",verdict="Unknown"}', values: 1x70}
    alert_rule_test:
      - {eval_time: 9m, alertname: HeadroomEventDoesNotFit}
      - {eval_time: 41m, alertname: HeadroomEventDoesNotFit}
      - {eval_time: 59m, alertname: HeadroomEventStaysUnknown}
      - eval_time: 11m
        alertname: HeadroomEventDoesNotFit
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, event_namespace: shop, event: sale}
            exp_annotations:
              summary: The event sale does not fit. Run "kubectl headroom what-if --event sale -n shop" for the remedies.
      - eval_time: 21m
        alertname: HeadroomEventDoesNotFit
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, event_namespace: shop, event: sale}
            exp_annotations:
              summary: The event sale does not fit. Run "kubectl headroom what-if --event sale -n shop" for the remedies.
      - eval_time: 61m
        alertname: HeadroomEventStaysUnknown
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, event_namespace: shop, event: launch}
            exp_annotations:
              summary: Headroom cannot tell whether the event launch fits. Run "kubectl headroom what-if --event launch -n shop" for what it could not check.

  - name: the peak does not fit, and later the loss of a zone
    interval: 1m
    input_series:
      - {series: 'headroom_standing_verdict{question="Peak",verdict="DoesNotFit"}', values: 1x39 0x40}
      - {series: 'headroom_standing_verdict{question="Peak",verdict="Fits"}', values: 0x39 1x40}
      - {series: 'headroom_standing_pods_short{question="Peak"}', values: 120x39 0x40}
      - {series: 'headroom_standing_verdict{question="ZoneLoss",verdict="DoesNotFit"}', values: 0x39 1x40}
      - {series: 'headroom_standing_verdict{question="ZoneLoss",verdict="Fits"}', values: 1x39 0x40}
      - {series: 'headroom_standing_pods_short{question="ZoneLoss"}', values: 0x39 7x40}
    alert_rule_test:
      - {eval_time: 71m, alertname: HeadroomPeakDoesNotFit}
      - {eval_time: 31m, alertname: HeadroomZoneLossDoesNotFit}
      - eval_time: 31m
        alertname: HeadroomPeakDoesNotFit
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: With every workload at its max, 120 pods find no place. Run "kubectl headroom what-if --at-max" for the remedies.
      - eval_time: 71m
        alertname: HeadroomZoneLossDoesNotFit
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: If the worst zone is lost, 7 pods find no place. Run "kubectl headroom what-if --lose zone=each" for the remedies.

  - name: answers that stay Unknown
    interval: 1m
    input_series:
      - {series: 'headroom_standing_verdict{question="Peak",verdict="Unknown"}', values: 1x64 0x10}
      - {series: 'headroom_standing_verdict{question="ZoneLoss",verdict="Unknown"}', values: 1x30 0 1x43}
      - {series: 'headroom_intents{verdict="Unknown"}', values: 3x64 0x10}
      - {series: 'headroom_intents{verdict="Fits"}', values: 9x75}
    alert_rule_test:
      - {eval_time: 66m, alertname: HeadroomStandingAnswerStaysUnknown}
      - {eval_time: 66m, alertname: HeadroomIntentsStayUnknown}
      - eval_time: 61m
        alertname: HeadroomStandingAnswerStaysUnknown
        exp_alerts:
          - exp_labels: {severity: info, question: Peak}
            exp_annotations:
              summary: The standing answer Peak is Unknown, so its alert cannot fire. Run "kubectl headroom" for what was not checked.
      - eval_time: 61m
        alertname: HeadroomIntentsStayUnknown
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: Headroom cannot tell whether 3 workloads reach their max. Run "kubectl headroom" for what it could not check.

  - name: a load balancer fails, and after 15 minutes the whole cloud does
    interval: 1m
    input_series:
      - {series: 'headroom_cloud_fault{reason="BalancersFailing"}', values: 1x14 0x15}
      - {series: 'headroom_cloud_fault{reason="CallsFailing"}', values: 0x14 1x15}
    alert_rule_test:
      - {eval_time: 14m, alertname: HeadroomCloudNotReady}
      - eval_time: 26m
        alertname: HeadroomCloudNotReady
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The cloud's controllers cannot do their work. Run "kubectl headroom doctor".

  - name: the leader is cut off after 10 minutes
    interval: 1m
    input_series:
      - {series: 'headroom_leader{pod="a"}', values: 1x9 0x10}
      - {series: 'headroom_leader{pod="b"}', values: 0x20}
      - {series: 'headroom_stale{pod="a"}', values: 0x9 1x10}
      - {series: 'headroom_plan_age_seconds{pod="a"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: HeadroomHasNoLeader}
      - {eval_time: 9m, alertname: HeadroomStale}
      - eval_time: 13m
        alertname: HeadroomHasNoLeader
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No Headroom replica leads, so no namespace can finish deleting. Run "kubectl headroom doctor".
      - eval_time: 16m
        alertname: HeadroomStale
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Headroom's answers are out of date. Run "kubectl headroom doctor".
