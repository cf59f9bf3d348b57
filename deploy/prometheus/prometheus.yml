global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yml]

# Each name gives one address for each container, so `--scale` needs no change here.
scrape_configs:
  - job_name: ingest
    dns_sd_configs: [{names: [ingest], type: A, port: 9401, refresh_interval: 10s}]
  - job_name: trainer
    dns_sd_configs: [{names: [trainer], type: A, port: 9400, refresh_interval: 10s}]
  - job_name: api
    authorization: {credentials_file: /run/secrets/p2v_token}
    dns_sd_configs: [{names: [api], type: A, port: 8000, refresh_interval: 10s}]
