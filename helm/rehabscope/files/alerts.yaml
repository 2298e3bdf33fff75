# Prometheus rules. docs/monitoring.md says what to do about each alert.
groups:
  - name: rehabscope
    rules:
      - alert: RehabscopeCallsFail
        expr: |
          sum by (namespace, method) (rate(rehabscope_calls_total{code=~"INTERNAL|UNAVAILABLE"}[10m]))
            / sum by (namespace, method) (rate(rehabscope_calls_total[10m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "More than 5% of the calls to {{ $labels.method }} fail."}
      - alert: RehabscopeDatabaseDown
        expr: min by (namespace) (rehabscope_database_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: A gateway cannot reach the database.}
      - alert: RehabscopeJobsWait
        expr: max by (namespace) (rehabscope_oldest_job_seconds) > 1800
        for: 5m
        labels: {severity: warning}
        annotations: {summary: An assessment has been under way for over half an hour.}
      - alert: RehabscopeJobsCrash
        expr: sum by (namespace) (increase(rehabscope_jobs_ended_total{outcome=~"CRASHED|INTERNAL"}[1h])) > 0
        labels: {severity: warning}
        annotations: {summary: An assessment failed through no fault of its input that is known.}
      - alert: RehabscopeVendorDown
        expr: max by (namespace, vendor) (rehabscope_vendor_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The vendor {{ $labels.vendor }} does not answer."}
      - alert: RehabscopeModelFails
        expr: sum by (namespace, model, version) (increase(rehabscope_findings_total{outcome="failed"}[1h])) > 2
        labels: {severity: warning}
        annotations: {summary: "The model {{ $labels.model }} keeps failing."}

  # Each compares a model version's last day with its own two weeks before, once both have 100 values.
  - name: rehabscope-drift
    interval: 4m
    rules:
      - record: rehabscope:model_values:day
        expr: sum by (namespace, model, version, kind, measure, bin) (increase(rehabscope_model_values_total[1d]))
      - record: rehabscope:model_values:before
        expr: |
          sum by (namespace, model, version, kind, measure, bin) (increase(rehabscope_model_values_total[14d] offset 1d))
      - record: rehabscope:model_share:day
        expr: |
          rehabscope:model_values:day
            / ignoring (bin) group_left () (sum without (bin) (rehabscope:model_values:day) >= 100)
      - record: rehabscope:model_share:before
        expr: |
          rehabscope:model_values:before
            / ignoring (bin) group_left () (sum without (bin) (rehabscope:model_values:before) >= 100)
      # The share of values that would have to change bins for the two to match: their total variation distance.
      - record: rehabscope:model_drift
        expr: |
          sum without (bin) (
            abs(rehabscope:model_share:day - rehabscope:model_share:before)
              or rehabscope:model_share:day or rehabscope:model_share:before
          ) / 2
            and sum without (bin) (rehabscope:model_share:day)
            and sum without (bin) (rehabscope:model_share:before)
      - alert: RehabscopeModelDrifts
        expr: rehabscope:model_drift > 0.3
        for: 6h
        labels: {severity: info}
        annotations: {summary: "The {{ $labels.kind }} {{ $labels.measure }} of {{ $labels.model }} has shifted."}
      - alert: RehabscopeModelAbstains
        expr: |
          sum by (namespace, model, version) (increase(rehabscope_findings_total{outcome="abstained"}[1d]))
            / (sum by (namespace, model, version) (increase(rehabscope_findings_total[1d])) >= 100)
          - (
            1 - sum by (namespace, model, version) (increase(rehabscope_findings_total{outcome!="abstained"}[14d] offset 1d))
              / (sum by (namespace, model, version) (increase(rehabscope_findings_total[14d] offset 1d)) >= 100)
          ) > 0.2
        for: 6h
        labels: {severity: info}
        annotations: {summary: "The model {{ $labels.model }} abstains far more often than it did."}
