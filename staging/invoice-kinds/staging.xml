<staging>
  <global name="CUSTOMER_KIND" scope="instance"/>

  <function name="fnIsBusiness" type="decision">SELECT global('CUSTOMER_KIND') = 'business'</function>
  <function name="fnIsPrivate" type="decision">SELECT global('CUSTOMER_KIND') = 'private'</function>
  <function name="fnWithTax" parameters="net percent">SELECT :net * (100 + :percent) / 100</function>

  <lu name="Customer" sourceAvailable="false" decision="fnIIDFCheckExtractFromSourceInd">
    <table name="customer" source="public.customer" key="id">
      <set global="CUSTOMER_KIND">SELECT kind FROM customer</set>
      <table name="orders" source="public.orders" key="id" stored="true">
        <link column="customer_id" parent="id"/>
      </table>
    </table>
    <localTable name="invoice" key="order_id">
      <column name="order_id" type="integer"/>
      <column name="cents" type="integer"/>
      <population name="business" decision="fnIsBusiness" whenRefused="remove">
        SELECT id AS order_id, net AS cents FROM orders
      </population>
      <population name="private" decision="fnIsPrivate" whenRefused="remove">
        SELECT id AS order_id, fnWithTax(net, 20) AS cents FROM orders
      </population>
    </localTable>
  </lu>
</staging>
