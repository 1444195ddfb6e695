items:
  - metadata: {name: headroom-versions}
    data:
      format: "1"
      ceiling: "1800000000000000"
  - metadata: {name: headroom-identities-0}
    data:
      format: "1"
      "a81fafa30c8081f47e0e7b7e": 0b9f3c52-6d1e-4a7b-8c20-5e4f1a2b3c4d 2026-01-02T03:04:05Z
