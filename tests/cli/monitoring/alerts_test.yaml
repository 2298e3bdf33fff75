# For `promtool test rules`: each alert fires when it should, and not on a healthy site.
rule_files: [../../../helm/rehabscope/files/alerts.yaml]
evaluation_interval: 4m
tests:
  - name: a healthy site
    interval: 1m
    input_series:
      - {series: 'rehabscope_calls_total{method="PoseService/Track", code="OK"}', values: 0+100x60}
      - {series: 'rehabscope_calls_total{method="PoseService/Track", code="INVALID_ARGUMENT"}', values: 0+50x60}
      - {series: rehabscope_database_up, values: 1x60}
      - {series: rehabscope_oldest_job_seconds, values: 20x60}
      - {series: 'rehabscope_jobs_ended_total{outcome="UNREADABLE_INPUT"}', values: 0+1x60}
      - {series: 'rehabscope_vendor_up{vendor="acme"}', values: 1x60}
      - {series: 'rehabscope_findings_total{model="quality", outcome="abstained"}', values: 0+1x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 40m, exp_samples: []}
  - name: everything is wrong
    interval: 1m
    input_series:
      - {series: 'rehabscope_calls_total{method="PoseService/Track", code="OK"}', values: 0+90x60}
      - {series: 'rehabscope_calls_total{method="PoseService/Track", code="INTERNAL"}', values: 0+10x60}
      - {series: rehabscope_database_up, values: 0x60}
      - {series: rehabscope_oldest_job_seconds, values: 0+100x60}
      - {series: 'rehabscope_jobs_ended_total{outcome="CRASHED"}', values: 0x20 1x40}
      - {series: 'rehabscope_vendor_up{vendor="acme"}', values: 0x60}
      - {series: 'rehabscope_findings_total{model="acme.reach", outcome="failed"}', values: 0+1x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="RehabscopeCallsFail"}', value: 1}
          - {labels: '{alertname="RehabscopeDatabaseDown"}', value: 1}
          - {labels: '{alertname="RehabscopeJobsWait"}', value: 1}
          - {labels: '{alertname="RehabscopeJobsCrash"}', value: 1}
          - {labels: '{alertname="RehabscopeVendorDown"}', value: 1}
          - {labels: '{alertname="RehabscopeModelFails"}', value: 1}
  - name: after two days, one model is given side views and abstains; one goes on as before; one is new
    interval: 1h
    input_series:
      - {series: 'rehabscope_model_values_total{model="moved", bin="front"}', values: 0+10x48 480x40}
      - {series: 'rehabscope_model_values_total{model="moved", bin="side"}', values: _x48 0+10x40}
      - {series: 'rehabscope_model_values_total{model="steady", bin="front"}', values: 0+10x88}
      - {series: 'rehabscope_model_values_total{model="steady", bin="side"}', values: 0+30x88}
      - {series: 'rehabscope_model_values_total{model="new", bin="side"}', values: _x60 0+30x28}
      - {series: 'rehabscope_findings_total{model="moved", outcome="answered"}', values: 0+10x48 480x40}
      - {series: 'rehabscope_findings_total{model="moved", outcome="abstained"}', values: _x48 0+10x40}
      - {series: 'rehabscope_findings_total{model="steady", outcome="answered"}', values: 0+10x88}
      - {series: 'rehabscope_findings_total{model="steady", outcome="abstained"}', values: 0+30x88}
    promql_expr_test:
      - expr: round(rehabscope:model_drift, 0.01)
        eval_time: 72h
        exp_samples:
          - {labels: '{model="moved"}', value: 1}
          - {labels: '{model="steady"}', value: 0}
      - expr: count by (alertname, model) (ALERTS{alertstate="firing"})
        eval_time: 72h
        exp_samples:
          - {labels: '{alertname="RehabscopeModelDrifts", model="moved"}', value: 1}
          - {labels: '{alertname="RehabscopeModelAbstains", model="moved"}', value: 1}
