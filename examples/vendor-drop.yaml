# Each morning a vendor drops the campaigns booked the day before, one row for each campaign.
# This makes a row for each day of a campaign, and files it under that day in the warehouse.
#
# VENDOR and WAREHOUSE are logins, such as acme@files.vendor.example:2222.
# Relative paths count from this file's folder.
name: vendor-drop
timezone: Europe/Berlin

source:
  url: sftp://${VENDOR}/~/outbox/campaigns_{{today|Ymd}}.csv
  offset: -1                      # a file holds the day before the one in its name
  due: "06:00"                    # until then, an absent file is not missing
  key: keys/vendor
  known_hosts: keys/known_hosts

transform:
  expand:
    start: start_date
    end: end_date
    prorate: [budget]             # spread over the days; the other columns repeat

destination:
  url: sftp://${WAREHOUSE}/~/campaigns/dt={{date}}/booked_{{data_date}}.csv.gz
  key: keys/warehouse
  known_hosts: keys/known_hosts
