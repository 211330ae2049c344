# A config file for "streamgap-agent watch". docs/fleet.md lists every setting.
server: https://streamgap.example.com

pipelines:
  encode:
    command: [./encode, --input, clip.mp4]
    dir: /srv/encode
    schedule: "0 3 * * *"
    repeats: 5
    range: loop

  # A program that never ends is stopped once it has been recorded.
  detector:
    command: [.venv/bin/python, detect.py]
    dir: /srv/detector
    env:
      CUDA_VISIBLE_DEVICES: 1
    schedule: "@every 12h"
    delay: 30s
    duration: 10s
