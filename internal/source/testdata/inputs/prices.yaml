apiVersion: v1
kind: ConfigMap
metadata: {name: headroom-prices, namespace: headroom-system}
data:
  hushfile.csv: |
    Instance type;Capacity type;Price (€/h);vCPUs;Memory;Contract
    M6I.2XLARGE;on-demand;0,384;8;32;hushdeal
    m6i.2xlarge;spot;0,15;8;32;hushdeal
