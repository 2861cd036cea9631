#!/bin/sh
# Makes a cluster's certificates and passwords in a new folder.
set -eu

DAYS=825

if [ $# -eq 0 ]; then
  echo "Usage: $0 FOLDER [HOST...]   (each name or address by which a NATS server is reached)" >&2
  exit 2
fi
folder=$1
shift

names=DNS:localhost,IP:127.0.0.1
for host in "$@"; do
  case $host in
    '' | *[!A-Za-z0-9.:*_-]*)
      echo "Not a host name or address: '$host'" >&2
      exit 2
      ;;
    *:*:*) names=$names,IP:$host ;;
    *:*)
      echo "Give the host without its port: '$host'" >&2
      exit 2
      ;;
    *[!0-9.]*) names=$names,DNS:$host ;;
    *) names=$names,IP:$host ;;
  esac
done

if [ -e "$folder" ]; then
  echo "$folder exists. New secrets would lock out all who hold the old ones: name a new folder." >&2
  exit 1
fi
mkdir -m 700 -- "$folder"
folder=$(CDPATH='' cd -- "$folder" && pwd)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# openssl reports its progress on standard error, which matters only if it fails.
quietly() {
  output=$("$@" 2>&1) || {
    echo "$output" >&2
    exit 1
  }
}

# certify NAME ISSUER EXTENSION...
certify() {
  name=$1 issuer=$2
  shift 2
  printf '%s\n' "$@" >extensions
  quietly openssl ecparam -name prime256v1 -genkey -noout -out "$name-key.pem"
  quietly openssl req -new -key "$name-key.pem" -subj "/CN=Lilith $name" -out request
  if [ "$issuer" = itself ]; then
    set -- -signkey "$name-key.pem"
  else
    set -- -CA "$issuer.pem" -CAkey "$issuer-key.pem" -set_serial "0x$(openssl rand -hex 16)"
  fi
  quietly openssl x509 -req -in request -sha256 -days $DAYS -extfile extensions -out "$name.pem" "$@"
  rm extensions request
}

certify ca itself basicConstraints=critical,CA:true keyUsage=keyCertSign
certify server ca extendedKeyUsage=serverAuth "subjectAltName=$names"
certify client ca extendedKeyUsage=clientAuth
# Servers trust this one alone among themselves, so a client's certificate cannot join the cluster.
certify route itself extendedKeyUsage=serverAuth,clientAuth "subjectAltName=$names"

# nats-server would read a password that starts with a digit as a number.
for user in NODE PERSON ADMIN; do
  echo "${user}_PASSWORD=p$(openssl rand -hex 24)"
done >server.env
sed -n 's/^NODE_PASSWORD=/NATS_PASSWORD=/p' server.env >node.env
echo NATS_USER=node >>node.env

# The folder keeps others out. A file that is mounted alone must be readable by a container's user.
chmod 644 ./*
chmod 600 ca-key.pem
trap - EXIT
