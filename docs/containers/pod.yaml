# An application that starts from its node's cache. See ../containers.md.
apiVersion: v1
kind: Pod
metadata:
  name: app
spec:
  containers:
    - name: app
      # The DaemonSet's image with /app/app.jar added. It needs no training.
      image: registry.example.com/team/app:1
      command: [classfs, java, -jar, /app/app.jar]
      env:
        - {name: CLASSFS_BASE, value: /var/cache/classfs/base.cfs}
      securityContext:
        runAsUser: 10001
        runAsNonRoot: true
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities:
          drop: [ALL]
      resources:
        limits: {cpu: "1", memory: 1Gi}
      volumeMounts:
        # At the same path as in the DaemonSet: an archive holds its jars' paths.
        - {name: cache, mountPath: /var/cache/classfs, readOnly: true, mountPropagation: HostToContainer}
        - {name: tmp, mountPath: /tmp}
  volumes:
    - name: cache
      hostPath: {path: /var/cache/classfs, type: DirectoryOrCreate}
    - name: tmp
      emptyDir: {}
