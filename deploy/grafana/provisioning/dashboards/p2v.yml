apiVersion: 1
providers:
  - name: p2v-stream
    type: file
    options:
      path: /etc/grafana/dashboards
