apiVersion: v2
name: rehabscope
description: Joint angles, repetitions and findings from an ordinary video of a rehabilitation exercise
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.30.0-0"  # for the sleep before a pod stops
