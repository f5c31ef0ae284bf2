<staging>
  <!-- Hours in UTC. The two environments show either outcome at any time of day. -->
  <global name="PEAK_FROM" value="8"/>
  <global name="PEAK_UNTIL" value="20"/>
  <global name="PEAK_FROM" value="0" environment="always-peak"/>
  <global name="PEAK_UNTIL" value="24" environment="always-peak"/>
  <global name="PEAK_UNTIL" value="0" environment="never-peak"/>

  <function name="fnOffPeak" type="decision"><![CDATA[
    SELECT CASE WHEN hour >= global('PEAK_FROM') AND hour < global('PEAK_UNTIL')
                THEN skip_sync() ELSE log('off peak') END
    FROM (SELECT CAST(strftime('%H', 'now') AS INTEGER) AS hour)
  ]]></function>

  <lu name="Customer" sourceAvailable="false"
      decision="fnOffPeak fnIIDFCheckExtractFromSourceInd" retry="10m">
    <table name="customer" source="public.customer" key="id">
      <table name="orders" source="public.orders" key="id" stored="true">
        <link column="customer_id" parent="id"/>
      </table>
    </table>
    <localTable name="summary">
      <column name="spent" type="decimal"/>
      <population>SELECT decimal_sum(total) AS spent FROM orders</population>
    </localTable>
    <localTable name="largest_order">
      <column name="id" type="integer"/>
      <population>SELECT id FROM orders ORDER BY total DESC LIMIT 1</population>
    </localTable>
  </lu>
</staging>
