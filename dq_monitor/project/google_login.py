from dq_monitor.warehouse import Target  # MOVED

google_credentials = Target.google_credentials  # MOVED
