#!/busybox sh
# shellcheck shell=dash
# The first process of the guest that nfs.sh boots. For each line NAME on the second serial port it
# runs /job/NAME.sh, and leaves NAME.out, NAME.err and then NAME.status beside it.
#
#   /export   the server's own view of its files
#   /local    another file system, which all clients see
#   /reset    empties these, and every /scratch
#   /node VERSION N COMMAND...   runs in client N's view, as /shared, with a /scratch of its own
set -e
/busybox mkdir -p /bb /proc /sys /dev /usr /job /srv /local /shared /scratch /tmp /root \
    /run/rpcbind /var/lib/nfs/sm /var/lib/nfs/sm.bak /var/lib/nfs/v4recovery
/busybox --install -s /bb
export PATH=/bb:/tools/sbin:/tools/usr/sbin:/usr/bin HOME=/root

mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/shm /dev/pts
mount -t devpts devpts /dev/pts
for folder in /dev/shm /srv /local; do
    mount -t tmpfs tmpfs $folder
done
while read -r module; do
    insmod "/modules/$module"
done </modules/order
mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000,ro,cache=loose usr /usr
mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000 job /job
ln -s /run /var/run
ip link set lo up
hostname guest
echo '127.0.0.1 localhost guest' >/etc/hosts
printf '%s\n' root:x:0:0::/root:/bin/sh _rpc:x:105:65534::/run/rpcbind:/bin/false >/etc/passwd

echo '/srv 127.0.0.0/8(rw,fsid=0,no_root_squash,no_subtree_check,insecure)' >/etc/exports
touch /var/lib/nfs/etab /var/lib/nfs/rmtab
mount -t nfsd nfsd /proc/fs/nfsd
rpcbind
rpc.statd --no-notify # version 3 has no locks without it
exportfs -a
rpc.mountd
rpc.nfsd --grace-time 10 --lease-time 10 4
echo Y >/proc/fs/nfsd/v4_end_grace
echo Y >/proc/fs/lockd/nlm_end_grace

# Version 4 knows a client by its host name, and joins mounts of one name or one server address.
# Clients 4 and 5 are two such mounts, as containers on one node may have.
for client in 0 1 2 3 4 5; do
    mkdir -p /nfs/3/$client /nfs/4.2/$client /disks/$client
    mount -t nfs -o vers=3,proto=tcp,mountproto=tcp,nosharecache,addr=127.0.0.1 \
        127.0.0.1:/srv /nfs/3/$client
    host=$((client < 4 ? client + 1 : 5))
    hostname client$host
    mount -t nfs4 -o vers=4.2,clientaddr=127.0.0.1,nosharecache,addr=127.0.0.$host \
        127.0.0.$host:/ /nfs/4.2/$client
done
hostname guest

cat >/node <<'END'
#!/bb/sh
exec unshare -m sh -ec 'read -r name </tmp/export; mount --bind /nfs/$1/$2/$name /shared
    mount --bind /disks/$2 /scratch; cd /shared; shift 2; exec "$@"' - "$@"
END
cat >/reset <<'END'
#!/bb/sh -e
rm -rf /export /srv/* /local/* /disks/*/*
ln -s "$(mktemp -d -p /srv)" /export # a name that no client has cached
basename "$(readlink /export)" >/tmp/export
END
chmod +x /node /reset

# Every search for a network or a plug-in costs seconds under emulation.
export OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_plm=isolated OMPI_MCA_osc=sm \
    OMPI_MCA_mtl=^ofi,psm,psm2 OMPI_MCA_btl_vader_single_copy_mechanism=none \
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_odls_base_sigkill_timeout=0 \
    HWLOC_PLUGINS_PATH=/none PMIX_MCA_gds=hash

set +e
exec </dev/ttyS1
stty -echo
touch /job/ready
while read -r name; do
    (
        sh -e "/job/$name.sh" >"/tmp/$name.out" 2>"/tmp/$name.err"
        echo $? >"/job/$name.ended"
        mv "/tmp/$name.out" "/tmp/$name.err" /job
        mv "/job/$name.ended" "/job/$name.status"
    ) </dev/null &
done
