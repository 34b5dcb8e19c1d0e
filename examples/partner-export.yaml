# Each night our own system exports the day's orders. The partner wants one file for each market,
# signed and encrypted, and starts its import when READY.json appears.
#
# PARTNER is a login, such as acme@sftp.partner.example.
# Relative paths count from this file's folder.
name: partner-export
timezone: Europe/Berlin

source:
  url: ~/exports/orders_{{yesterday}}.csv
  after:
    move: ~/exports/sent/

transform:
  columns: [order_id, market, amount]     # the others stay with us

destination:
  url: sftp://${PARTNER}/~/inbox/{{data_date|Ymd}}/orders_{{column.market}}.csv.gz.pgp
  done_file: READY.json                   # written last; lists the files, rows and hashes
  key: keys/partner
  known_hosts: keys/known_hosts
  pgp:
    recipient: keys/partner-pgp.pub
    sign_key: keys/our-pgp.key
    passphrase_file: keys/our-pgp.passphrase
