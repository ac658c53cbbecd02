select * from {{ source('buying', 'LFA1') }}
