<!-- What fuzzed messages and rules meet: each type, and each kind of table. -->
<staging>
  <lu name="Customer" sourceAvailable="false">
    <table name="customer" source="public.customer" key="id" iid="id">
      <column name="secret" keep="false"/>
      <table name="orders" source="public.orders" key="id" where="status IS NOT 'void'">
        <link column="customer_id" parent="id" onDelete="cascade"/>
        <column name="total" type="decimal" scale="2"/>
        <column name="fee" type="decimal" scale="2" encoding="base64"/>
        <column name="count" type="integer"/>
        <column name="weight" type="real"/>
        <column name="status" type="text"/>
        <column name="paid" type="boolean"/>
        <column name="scan" type="binary"/>
        <column name="extra" type="json"/>
        <column name="day" type="date"/>
        <column name="hour" type="time" unit="us"/>
        <column name="at" type="timestamp" unit="ms"/>
        <table name="order_line" source="public.order_line" key="order_id line_no" stored="false">
          <link column="order_id" parent="id"/>
        </table>
      </table>
      <table name="note" source="public.note" key="*">
        <link column="customer_id" parent="id"/>
      </table>
    </table>
  </lu>
</staging>
