# One cache on each node, mounted and kept filled. See ../containers.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: classfs
data:
  # The arguments of one `classfs pull` on each line. Edits need no restart.
  pulls: |
    --name app --cpus 1 --memory 1GiB registry.example.com/team/app-cache:1
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: classfs
spec:
  selector:
    matchLabels:
      app: classfs
  # JVMs that read the mount do not outlive it: drain a node, then delete its pod.
  updateStrategy:
    type: OnDelete
  template:
    metadata:
      labels:
        app: classfs
    spec:
      automountServiceAccountToken: false
      priorityClassName: system-node-critical
      initContainers:
        - name: share
          # The applications' base image: classfs, and the very same JDK build.
          image: &image registry.example.com/team/java-base:25
          command: [classfs, share, --public]
          env:
            - &cache {name: CLASSFS_CACHE, value: /var/cache/classfs/base.cfs}
          volumeMounts:
            - {name: cache, mountPath: /var/cache/classfs}
        - name: mount
          image: *image
          restartPolicy: Always
          command: [classfs, mount, -f, --allow-other, /var/cache/classfs/base.cfs, /var/cache/classfs/mnt]
          startupProbe:
            exec:
              command: [cat, /var/cache/classfs/mnt/stats]
            periodSeconds: 1
            failureThreshold: 60
          securityContext:
            privileged: true # which Bidirectional demands
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          volumeMounts:
            - {name: cache, mountPath: /var/cache/classfs, mountPropagation: Bidirectional}
      containers:
        - name: pull
          image: *image
          command:
            - sh
            - -c
            - |
              trap exit TERM
              while :; do
                xargs -r -L 1 classfs pull </etc/classfs/pulls
                sleep 300 & wait
              done
          env:
            - *cache
            - {name: DOCKER_CONFIG, value: /etc/docker}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 1Gi} # a rebuild runs a JVM
          volumeMounts:
            - {name: cache, mountPath: /var/cache/classfs, mountPropagation: HostToContainer}
            - {name: pulls, mountPath: /etc/classfs, readOnly: true}
            - {name: credentials, mountPath: /etc/docker, readOnly: true}
      volumes:
        - name: cache
          hostPath: {path: /var/cache/classfs, type: DirectoryOrCreate}
        - name: pulls
          configMap: {name: classfs}
        - name: credentials
          secret:
            secretName: registry-credentials
            optional: true
            items:
              - {key: .dockerconfigjson, path: config.json}
